#include "reports/formats/verdict_migration.h"

#include <algorithm>
#include <cstdlib>

#include "reports/formats/verdict_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// The pieces of a sentence that stand where a pattern has "{}". Each is as short as it can be.
class Captures {
 public:
  explicit Captures(std::string text) : text_(std::move(text)) {}

  bool match(std::string_view pattern) {
    pieces_.clear();
    std::string_view rest = text_;
    const std::string_view start = pattern.substr(0, pattern.find("{}"));
    if (!rest.starts_with(start)) return false;
    rest.remove_prefix(start.size());
    pattern.remove_prefix(start.size());
    while (!pattern.empty()) {
      pattern.remove_prefix(2);
      const std::string_view literal = pattern.substr(0, pattern.find("{}"));
      pattern.remove_prefix(literal.size());
      const std::size_t end = pattern.empty() ? rest.rfind(literal) : rest.find(literal);
      if (end == std::string_view::npos) return false;
      pieces_.emplace_back(rest.substr(0, end));
      rest.remove_prefix(end + literal.size());
    }
    return rest.empty();
  }

  const std::string& text(std::size_t index) const { return pieces_[index]; }
  std::int64_t integer(std::size_t index) const {
    return std::strtoll(text(index).c_str(), nullptr, 10);
  }
  double real(std::size_t index) const { return std::strtod(text(index).c_str(), nullptr); }
  DType dtype(std::size_t index) const { return find_dtype(text(index)).value_or(DType::kFloat32); }
  // "x" of "x[1, 2", and "xs[0]" of "xs[0][1, 2".
  std::string label(std::size_t index) const {
    return text(index).substr(0, text(index).rfind('['));
  }
  // Of "(1, 2)" or "x[1, 2".
  Dims dims(std::size_t index) const {
    Dims dims;
    for (const std::string& word : split(text(index).substr(text(index).rfind('[') + 1), "(), "))
      dims.push_back(std::strtoll(word.c_str(), nullptr, 10));
    return dims;
  }

 private:
  std::string text_;
  std::vector<std::string> pieces_;
};

// No dtype was stored, so this takes the first that prints both values as they were printed.
Mismatch old_mismatch(const FreeText& stored) {
  for (const DType dtype :
       {DType::kInt64, DType::kBool, DType::kFloat64, DType::kFloat32, DType::kFloat16,
        DType::kBFloat16, DType::kComplex128, DType::kComplex64, DType::kComplex32}) {
    const Mismatch mismatch{dtype, parse_scalar(dtype, stored.expected),
                            parse_scalar(dtype, stored.actual)};
    if (format_scalar(dtype, mismatch.expected) == stored.expected &&
        format_scalar(dtype, mismatch.actual) == stored.actual)
      return mismatch;
  }
  return {};
}

WrongElements old_elements(const FreeText& stored, std::int64_t count) {
  WrongElements elements = stored.elements.value_or(WrongElements());
  elements.count = count;
  elements.first = old_mismatch(stored);
  return elements;
}

Evidence old_crash(const FreeText& stored) {
  using Cause = Crash::Cause;
  Captures said(stored.summary);
  if (said.match("the kernel was killed by signal {} ({})"))
    return Crash{Cause::kSignal, said.integer(0)};
  if (said.match("the kernel exited with status {}")) return Crash{Cause::kExit, said.integer(0)};
  if (said.match("the kernel exceeded the memory limit of {} MiB"))
    return Crash{Cause::kMemoryLimit, said.integer(0)};
  if (said.match("the kernel ended the process that starts workers"))
    return Crash{Cause::kParentDied};
  if (said.match("the kernel was lost")) return Crash{Cause::kUnknown};
  return DeviceFault{stored.summary};
}

Evidence old_timeout(const FreeText& stored) {
  Captures said(stored.summary);
  if (said.match("the kernel did not return within {} s")) return Timeout{said.real(0)};
  return stored;
}

Evidence old_error(const FreeText& stored) {
  Captures said(stored.summary);
  if (said.match("a canonical layout was refused: {}\nit should be {}"))
    return CanonicalTileRefused{said.text(0), {.descriptor = said.text(1)}};
  return KernelError{stored.summary};
}

Evidence old_stray_write(const FreeText& stored) {
  using Place = StrayWrite::Place;
  Captures said(stored.summary);
  if (said.match("wrote to byte {} of a tensor of {} bytes that the kernel itself allocated"))
    return AllocationOverrun{said.integer(1), said.integer(0)};
  if (said.match("wrote before a tensor of {} bytes that the kernel itself allocated"))
    return AllocationOverrun{said.integer(0)};
  if (!said.match("wrote {} to element {} of the storage of {}, {}")) return stored;
  const Place place = said.text(3) == "before its start" ? Place::kBeforeStart
                      : said.text(3) == "past its end"   ? Place::kPastEnd
                                                         : Place::kInGap;
  return StrayWrite{said.text(2), said.integer(1), place, old_mismatch(stored)};
}

Evidence old_mutation(const FreeText& stored) {
  Captures said(stored.summary);
  if (said.match("the input {}] changed from {}"))
    return InputChanged{said.label(0), said.dims(0), old_mismatch(stored)};
  if (said.match("the input {} now has sizes {} and strides {}"))
    return InputReshaped{said.text(0), said.dims(1), said.dims(2)};
  return stored;
}

Evidence old_metadata(const FreeText& stored) {
  using Part = WrongDims::Part;
  Captures said(stored.summary);
  if (said.match("gave {} results, expected {}"))
    return WrongResultCount{said.integer(1), said.integer(0)};
  if (said.match("{} is None, expected a tensor")) return MissingResult{said.text(0)};
  if (said.match("{} has shape {}, expected {}"))
    return WrongDims{said.text(0), Part::kSizes, said.dims(2), said.dims(1)};
  if (said.match("{} has strides {}, but the spec promises {}"))
    return WrongDims{said.text(0), Part::kStrides, said.dims(2), said.dims(1)};
  if (said.match("{} has dtype {}, expected {}"))
    return WrongDType{said.text(0), said.dtype(2), said.dtype(1)};
  if (said.match("an encoder must return {}")) return NotADescriptor{};
  return stored;
}

Evidence old_descriptor(const FreeText& stored, const Captures& lines) {
  WrongDescriptor wrong{lines.text(0)};
  if (Captures fault(lines.text(1)); fault.match("{} of {} elements are read from {}")) {
    wrong.addresses = old_elements(stored, fault.integer(0));
  } else {
    wrong.defect = lines.text(1);
  }
  Captures advice(lines.text(2));
  if (advice.match("it should be {}")) wrong.right.descriptor = advice.text(0);
  if (advice.match("no descriptor can hold it, so it should be refused: {}"))
    wrong.right.breach = advice.text(0);
  return wrong;
}

Evidence old_wrong_result(const FreeText& stored) {
  Captures said(stored.summary);
  if (said.match("accepted but misencoded as {}\n{}\n{}")) return old_descriptor(stored, said);
  if (said.match("{}] is {}; valid indices lie in [0, {}) ({} of {} wrong)"))
    return WrongValues{said.label(0), old_elements(stored, said.integer(3)), said.real(2)};
  const bool allows_ties =
      said.match("{}] is {}, expected {} or the index of an equal element ({} of {} wrong)");
  if (allows_ties || said.match("{}] is {}, expected {} ({} of {} wrong)"))
    return WrongValues{said.label(0), old_elements(stored, said.integer(3)), std::nullopt,
                       allows_ties};
  return stored;
}

Evidence old_alias(const FreeText& stored) {
  Captures said(stored.summary);
  if (said.match("the result shares memory with {}, which the schema does not allow"))
    return UnexpectedAlias{said.text(0)};
  return stored;
}

Evidence likeliest_evidence(Family family, const FreeText& stored) {
  switch (family) {
    case Family::kCrash:
      return old_crash(stored);
    case Family::kTimeout:
      return old_timeout(stored);
    case Family::kError:
      return old_error(stored);
    case Family::kStrayWrite:
      return old_stray_write(stored);
    case Family::kInputMutated:
      return old_mutation(stored);
    case Family::kWrongMetadata:
      return old_metadata(stored);
    case Family::kWrongResult:
      return old_wrong_result(stored);
    case Family::kUnexpectedAlias:
      return old_alias(stored);
  }
  return stored;
}

}  // namespace

bool has_words(const Symptom& symptom, const FreeText& stored) {
  return summary_of(symptom) == stored.summary && expected_text(symptom) == stored.expected &&
         actual_text(symptom) == stored.actual &&
         (symptom.elements() != nullptr) == stored.elements.has_value();
}

Evidence migrate_evidence(Kind kind, const FreeText& stored) {
  Symptom symptom{kind, likeliest_evidence(family_of(kind), stored)};
  if (symptom.as<FreeText>() == nullptr && has_words(symptom, stored))
    return std::move(symptom.evidence);
  FreeText text = stored;
  if (text.elements) text.elements = old_elements(stored, std::ssize(text.elements->positions));
  return text;
}

Verdict migrate_reason(Outcome outcome, const std::string& reason) {
  if (reason.empty()) return {outcome};
  Verdict verdict{outcome, Reason::kOther, reason};
  Captures said(reason);
  // Of two wordings that fit, the later says more.
  for (const ReasonWording& wording : reason_wordings()) {
    if (!wording.before.empty() && outcome_of(wording.reason) == outcome &&
        said.match(fmt::format("{}{{}}{}", wording.before, wording.after)))
      verdict = Verdict::because(wording.reason, said.text(0));
  }
  return verdict;
}

LaunchMode migrate_launch_mode(const std::vector<std::string>& remarks) {
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(
        remarks, [&](const std::string& remark) { return remark.starts_with(start); });
  };
  return {.is_interpreted = has("interpreted"), .is_autotuned = has("autotune")};
}

}  // namespace layoutfuzz
