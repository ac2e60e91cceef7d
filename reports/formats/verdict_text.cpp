#include "reports/formats/verdict_text.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "support/enum_names.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr auto kReasonWordings = std::to_array<ReasonWording>({
    {Reason::kNone, "none"},
    {Reason::kOther, "other"},
    {Reason::kUnusualTileRefused, "unusual_tile_refused",
     "refused, as a tile of unusual form may be\n"},
    {Reason::kUnencodableTileRefused, "unencodable_tile_refused",
     "rightly refused, since no descriptor holds the tile\n"},
    {Reason::kRefused, "refused"},
    {Reason::kNativeRefusesToo, "native_refuses_too", "native PyTorch refuses too: "},
    {Reason::kGuessRefused, "guess_refused", "refuses a packed input that nobody recorded: "},
    {Reason::kRecordedCallRefused, "recorded_call_refused",
     "the recorded call does not run on packed copies: "},
    {Reason::kNativeDiffersAlike, "native_differs_alike",
     "native PyTorch on this device differs from the CPU in the same way"},
    {Reason::kNativeNonFiniteOnDevice, "native_non_finite_on_device",
     "native PyTorch treats NaN or infinity differently on this device"},
    {Reason::kReferenceUnrepeatable, "reference_unrepeatable",
     "the reference gives another result when it is called again"},
    {Reason::kNativeNonFiniteInLayout, "native_non_finite_in_layout",
     "native PyTorch treats NaN or infinity differently in this layout"},
    {Reason::kDrawsAtRandom, "draws_at_random",
     "it draws random numbers, so only its use of memory is checked"},
    {Reason::kCoarseRounding, "coarse_rounding", "rounds more coarsely than ", " needs"},
    {Reason::kNonFiniteConvention, "non_finite_convention",
     "treats NaN, infinity or overflow differently, in every layout"},
    {Reason::kReferenceRefused, "reference_refused"},
    {Reason::kOnlyReferenceRefused, "only_reference_refused",
     "the kernel accepts what the reference refuses: "},
    {Reason::kOverlapChangesExample, "overlap_changes_example",
     "overlap changes the example's values too much"},
    {Reason::kGuessStrays, "guess_strays", "a packed input that nobody recorded shows ",
     ", but may be no valid one"},
    {Reason::kGuessDied, "guess_died", "on a packed input that nobody recorded, the kernel "},
    {Reason::kDiedAtRisk, "died_at_risk", "on an input that it may refuse, the kernel "},
    {Reason::kReferenceDied, "reference_died", "the reference "},
    {Reason::kNativeDied, "native_died", "native PyTorch "},
    {Reason::kForwardPassDied, "forward_pass_died", "the forward pass "},
    {Reason::kWorkerDied, "worker_died", "the worker, between calls, "},
    {Reason::kCouldNotRun, "could_not_run", "could not run: "},
    {Reason::kCompilerDied, "compiler_died", "could not run: the compiler "},
    {Reason::kBypassed, "bypassed"},
    {Reason::kNoEffect, "no_effect", "the kernel returned nothing and wrote nothing"},
    {Reason::kOnlyAllocates, "only_allocates", "the recorded call only allocates its result"},
    {Reason::kVacuousResult, "vacuous_result", "the expected result is all zero or NaN"},
    {Reason::kOwnReference, "own_reference", "on packed inputs the kernel is its own reference"},
    {Reason::kIgnoresLazyBit, "ignores_lazy_bit", "ignores the lazy ",
     " bit, which the dispatcher hands to no kernel of this operator (--strict reports it)"},
    {Reason::kIllegalTileAccepted, "illegal_tile_accepted",
     "accepted an illegal combination of major, swizzle and type, which the caller must then rule "
     "out\n"},
    {Reason::kUnmodelledDescriptor, "unmodelled_descriptor", "the decoder does not model "},
    {Reason::kAddressesWrapAround, "addresses_wrap_around",
     "it is right only if addresses wrap around"},
    {Reason::kNotDrawnAgain, "not_drawn_again", "a failing case could not be drawn again"},
    {Reason::kWrapNotRuledOut, "wrap_not_ruled_out", "32-bit offsets could not be ruled out: "},
});

std::string expected_of(const Mismatch& mismatch) {
  return format_scalar(mismatch.dtype, mismatch.expected);
}
std::string actual_of(const Mismatch& mismatch) {
  return format_scalar(mismatch.dtype, mismatch.actual);
}

std::string sentence_of(const FreeText& text) { return text.summary; }
std::string sentence_of(const Crash& crash) { return "the kernel " + describe_death(crash); }
std::string sentence_of(const DeviceFault& fault) { return fault.message; }
std::string sentence_of(const Timeout& timeout) { return "the kernel " + describe_death(timeout); }
std::string sentence_of(const KernelError& error) { return error.message; }

std::string sentence_of(const StrayWrite& write) {
  const char* place = write.place == StrayWrite::Place::kBeforeStart ? "before its start"
                      : write.place == StrayWrite::Place::kPastEnd   ? "past its end"
                                                                     : "outside the view";
  return fmt::format("wrote {} to element {} of the storage of {}, {}", actual_of(write.change),
                     write.element, write.tensor, place);
}

std::string sentence_of(const AllocationOverrun& overrun) {
  return fmt::format("wrote {} a tensor of {} bytes that the kernel itself allocated",
                     overrun.byte ? fmt::format("to byte {} of", *overrun.byte) : "before",
                     overrun.bytes);
}

std::string sentence_of(const InputChanged& input) {
  return fmt::format("the input {}[{}] changed from {} to {}", input.tensor, join(input.index),
                     expected_of(input.change), actual_of(input.change));
}

std::string sentence_of(const InputReshaped& input) {
  return fmt::format("the input {} now has sizes {} and strides {}", input.tensor,
                     format_dims(input.sizes), format_dims(input.strides));
}

std::string sentence_of(const WrongResultCount& count) {
  return fmt::format("gave {} results, expected {}", count.actual, count.expected);
}

std::string sentence_of(const MissingResult& missing) {
  return missing.tensor + " is None, expected a tensor";
}

std::string sentence_of(const WrongDims& wrong) {
  const std::string actual = format_dims(wrong.actual);
  const std::string expected = format_dims(wrong.expected);
  return wrong.part == WrongDims::Part::kSizes
             ? fmt::format("{} has shape {}, expected {}", wrong.tensor, actual, expected)
             : fmt::format("{} has strides {}, but the spec promises {}", wrong.tensor, actual,
                           expected);
}

std::string sentence_of(const WrongDType& wrong) {
  return fmt::format("{} has dtype {}, expected {}", wrong.tensor, name_of(wrong.actual),
                     name_of(wrong.expected));
}

std::string sentence_of(const WrongValues& wrong) {
  const WrongElements& elements = wrong.elements;
  const std::string rule = wrong.index_limit
                               ? fmt::format("; valid indices lie in [0, {})", *wrong.index_limit)
                           : wrong.allows_ties ? " or the index of an equal element"
                                               : "";
  const std::string cause = wrong.is_untouched ? wrong.tensor + " was not updated in place: " : "";
  return fmt::format("{}{}[{}] is {}, expected {}{} ({} of {} wrong)", cause, wrong.tensor,
                     join(elements.first_index()), actual_of(elements.first),
                     expected_of(elements.first), rule, elements.count, product(elements.sizes));
}

std::string sentence_of(const UnexpectedAlias& alias) {
  return fmt::format("the result shares memory with {}, which the schema does not allow",
                     alias.tensor);
}

std::string sentence_of(const FakeMismatch& mismatch) {
  const auto describe = [](const FakeMismatch::Metadata& each) {
    return fmt::format("{} with sizes {} and strides {}", each.dtype, format_dims(each.sizes),
                       format_dims(each.strides));
  };
  return fmt::format("result {} of {} is {}, but its fake kernel promises {}", mismatch.result,
                     mismatch.op, describe(mismatch.real), describe(mismatch.fake));
}

std::string sentence_of(const WrappedOffset& offset) {
  return fmt::format("32-bit arithmetic on line {} turns {} into {}, which reaches an address",
                     offset.line, offset.exact, offset.wrapped);
}

std::string sentence_of(const WrongAtScale& wrong) {
  return fmt::format(
      "past 2^31 elements a result is {:g}, where the same values give {:g} in a small call",
      wrong.actual, wrong.expected);
}

std::string sentence_of(const UnsteadyResult& result) {
  return fmt::format("{}[{}] changes with memory that is no part of the input", result.tensor,
                     join(result.index));
}

std::string advice_of(const RightEncoding& right) {
  return right.descriptor.empty()
             ? "no descriptor can hold it, so it should be refused: " + right.breach
             : "it should be " + right.descriptor;
}

std::string sentence_of(const WrongDescriptor& wrong) {
  std::string fault = wrong.defect;
  if (const std::optional<WrongElements>& addresses = wrong.addresses) {
    fault = fmt::format(
        "{} of {} elements are read from the wrong address; ({}) lies at byte {}, not {}",
        addresses->count, product(addresses->sizes), join(addresses->first_index(), ","),
        expected_of(addresses->first), actual_of(addresses->first));
  }
  return fmt::format("accepted but misencoded as {}\n{}\n{}", wrong.descriptor, fault,
                     advice_of(wrong.right));
}

std::string sentence_of(const CanonicalTileRefused& refusal) {
  return fmt::format("a canonical layout was refused: {}\n{}", refusal.message,
                     advice_of(refusal.right));
}

std::string sentence_of(const NotADescriptor&) {
  return "an encoder must return one 64-bit integer, or raise to refuse";
}

}  // namespace

std::string summary_of(const Symptom& symptom) {
  return std::visit([](const auto& evidence) { return sentence_of(evidence); }, symptom.evidence);
}

std::string format_scalar(DType dtype, const Scalar& scalar) {
  alignas(Number) std::array<std::byte, sizeof(Number)> element{};
  if (is_inexact(dtype)) {
    write_number(dtype, element.data(), scalar.number);
  } else {
    write_integer(dtype, element.data(), scalar.integer);
  }
  return format_element(dtype, element.data());
}

Scalar parse_scalar(DType dtype, const std::string& text) {
  if (!is_inexact(dtype)) {
    const std::int64_t integer = text == "True" ? 1 : std::strtoll(text.c_str(), nullptr, 10);
    return {static_cast<double>(integer), integer};
  }
  char* rest = nullptr;
  const double real = std::strtod(text.c_str() + (text.starts_with('(') ? 1 : 0), &rest);
  return {{real, std::strtod(rest, nullptr)}};
}

std::string expected_text(const Symptom& symptom) {
  if (const auto* text = symptom.as<FreeText>()) return text->expected;
  return symptom.mismatch() == nullptr ? "" : expected_of(*symptom.mismatch());
}

std::string actual_text(const Symptom& symptom) {
  if (const auto* text = symptom.as<FreeText>()) return text->actual;
  return symptom.mismatch() == nullptr ? "" : actual_of(*symptom.mismatch());
}

std::string describe_death(const Crash& crash) {
  switch (crash.cause) {
    case Crash::Cause::kSignal:
      return fmt::format("was killed by signal {} ({})", crash.number,
                         strsignal(static_cast<int>(crash.number)));
    case Crash::Cause::kExit:
      return fmt::format("exited with status {}", crash.number);
    case Crash::Cause::kMemoryLimit:
      return fmt::format("exceeded the memory limit of {} MiB", crash.number);
    case Crash::Cause::kParentDied:
      return "ended the process that starts workers";
    case Crash::Cause::kUnknown:
      break;
  }
  return "was lost";
}

std::string describe_death(const Timeout& timeout) {
  return fmt::format("did not return within {:g} s", timeout.seconds);
}

std::string reason_of(const Verdict& verdict) {
  const ReasonWording& wording = wording_of(verdict.why);
  return std::string(wording.before).append(verdict.detail).append(wording.after);
}

std::string with_origin(const std::string& reason, const std::string& origin) {
  return origin.empty() ? reason : fmt::format("{} ({})", reason, origin);
}

std::string name_of(Opinion opinion) {
  constexpr std::array<std::string_view, 5> kNames{"", "right", "wrong", "same answer", "refused"};
  return enum_name(kNames, opinion);
}

std::span<const ReasonWording> reason_wordings() { return kReasonWordings; }

const ReasonWording& wording_of(Reason reason) {
  return *std::ranges::find(kReasonWordings, reason, &ReasonWording::reason);
}

}  // namespace layoutfuzz
