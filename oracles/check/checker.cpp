#include "oracles/check/checker.h"

#include <algorithm>

#include "generators/case/contents.h"
#include "generators/case/same_bytes.h"
#include "generators/draw/problem.h"
#include "generators/spec/evaluator.h"
#include "oracles/check/memory_dependence.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using How = Ending::How;
using Callee = CheckObserver::Callee;

Call with_bits_resolved(Call call, ClassSet bits) {
  for (Tensor& tensor : call.tensors) {
    tensor.conj = tensor.conj && (bits & set_of(LayoutClass::kConj)) == 0;
    tensor.neg = tensor.neg && (bits & set_of(LayoutClass::kNeg)) == 0;
  }
  reconcile_values(call);
  return call;
}

// Whether no result was returned, and every argument that may be written is as it was.
bool did_nothing(const Call& call, const Results& results) {
  return std::ranges::all_of(results, [&](const Result& result) {
    if (result.label.empty()) return !result.defined;
    const std::optional<std::size_t> own = call.tensor_labelled(result.label);
    return own && same_bytes(*call.tensors[*own].values, result.values);
  });
}

bool holds_only(const Results& results, std::uint8_t fill) {
  return std::ranges::any_of(results, &Result::numel) &&
         std::ranges::all_of(results, [&](const Result& result) {
           return std::ranges::count(result.values, std::byte{fill}) == std::ssize(result.values);
         });
}

}  // namespace

Checker::Checker(CheckerSetup setup) : setup_(std::move(setup)), op_(setup_.op) {
  // A user's reference is written for the device, like the kernel beside it.
  const Reference unprepared =
      setup_.own_reference
          ? Reference(op_, *setup_.own_reference, setup_.on_device, setup_.on_device)
          : Reference(op_, *setup_.native, setup_.on_host, setup_.on_device);
  expectations_.push_back({unprepared, {}});
  expectations_.push_back({unprepared, {}});
}

void Checker::prepare(const Call& call) {
  for (Expectation& each : expectations_) {
    expectation_ = &each;
    if (each.reference.is_prepared(call)) return;
  }
  const auto overlaps = [](const Tensor& tensor) { return tensor.layout.may_overlap(); };
  const bool has_own_values =
      call.storages.size() < call.tensors.size() || std::ranges::any_of(call.tensors, overlaps);
  expectation_ = &expectations_[has_own_values ? 1 : 0];
  expectation_->accepted.clear();
  reference().prepare(call);
}

// Either mistake would leave a result unchecked, and so pass a kernel that gets it wrong.
void Checker::refuse_mistaken_spec() {
  if (const Symptom* write = reference().violation(Kind::kInputMutated)) {
    throw InputError(
        fmt::format("{}: the reference writes to an input ({}); give that argument \"role\": "
                    "\"mutated\", or copy it first",
                    op_.name(), setup_.describe(*write)));
  }
  const std::size_t count = reference().results().size();
  if (!op_.results.empty() && op_.results.rbegin()->first >= count) {
    throw InputError(
        fmt::format("{}: results.{}: the reference gives only {}, and they are numbered from 0",
                    op_.name(), op_.results.rbegin()->first, count));
  }
}

Callee Checker::callee_for(const Call& call) const {
  return provenance_ == Provenance::kGuessed && is_own_twin(call) ? Callee::kGuess
                                                                  : Callee::kCandidate;
}

void Checker::run_candidate(const Call& call, Callee callee, Observation& seen) {
  setup_.observer.enter(callee);
  setup_.observer.count_candidate_call();
  setup_.on_device.run(op_, call, *setup_.candidate, seen);
  if (callee == Callee::kGuess) die_if_device_is_lost(seen.ending);
}

Observation Checker::run_candidate(const Call& call) {
  Observation seen;
  run_candidate(call, callee_for(call), seen);
  return seen;
}

Observation Checker::run_native(const Call& call) {
  setup_.observer.enter(Callee::kNative);
  Observation native = setup_.on_device.run(op_, call, *setup_.native);
  die_if_device_is_lost(native.ending);
  return native;
}

Results Checker::reference_results(const Call& call) {
  setup_.observer.enter(op_.is_own_reference() ? Callee::kRehearsal : Callee::kReference);
  return expectations_.front().reference.results_of(call);
}

Difference Checker::compare(const Call& call, const Results& actual) {
  const bool promises_strides = std::ranges::any_of(
      op_.results, [](const auto& result) { return !result.second.strides.is_none(); });
  Results& accepted = expectation_->accepted;
  if (!promises_strides && (are_identical(actual, reference().results()) ||
                            (!accepted.empty() && are_identical(actual, accepted))))
    return {};
  setup_.observer.enter(Callee::kReference);
  const auto conditioning = [this]() -> const Conditioning& { return reference().conditioning(); };
  const bool allow_tf32 = !setup_.on_device.device().is_cpu();
  const Results& expected = reference().results();
  const Comparison comparison{op_,        call,        expected, conditioning, setup_.tolerances,
                              allow_tf32, values_only_};
  Difference difference = has_platforms_dtypes_ ? comparison.judge(in_dtypes_of(expected, actual))
                                                : comparison.judge(actual);
  if (difference.agreement == Agreement::kAgrees && !values_only_) accepted = actual;
  return difference;
}

Verdict Checker::check(const Call& call, Depth depth, Provenance provenance) {
  provenance_ = provenance;
  if (call.mode != CallMode::kPlain && (setup_.modes & modes_of(call.mode)) == 0) {
    return Verdict::because(Reason::kCouldNotRun,
                            fmt::format("this device or build has no {}", name_of(call.mode)));
  }
  if (call.enlargement) return check_enlarged(call, depth);
  Verdict verdict = check_as_given(call, depth);
  if (verdict.symptoms.empty() || verdict.in_family(Family::kCrash) != nullptr) return verdict;
  if (const ClassSet bits = classify(call) & setup_.withheld_bits; bits != 0) {
    verdict = check_as_given(with_bits_resolved(call, bits), depth);
    if (verdict.symptoms.empty()) {
      return Verdict::because(Reason::kIgnoresLazyBit,
                              (bits & set_of(LayoutClass::kNeg)) != 0 ? "neg" : "conj");
    }
  }
  if (departs_from_example(op_, call) && !is_right_when_packed(call))
    return Verdict::because(Reason::kOverlapChangesExample);
  return verdict;
}

// Several times, since repeated indices make a scatter's result a matter of chance.
bool Checker::is_right_when_packed(const Call& call) {
  Call twin = packed_twin(call);
  for (const std::uint8_t fill : {kNaNFill, kLargeFill, std::uint8_t{0}}) {
    twin.fresh_fill = fill;
    if (!check_as_given(twin, Depth::kFamily).symptoms.empty()) return false;
  }
  return true;
}

Verdict Checker::judge_reference_ending(const Call& call, bool must_return) {
  const Ending& ending = reference().ending();
  const bool is_fault = ending.how == How::kDeviceFault;
  if (must_return && (provenance_ == Provenance::kSpecified || is_fault))
    return judge_ending(call, ending, Depth::kFamily);
  die_if_device_is_lost(ending);
  if (provenance_ == Provenance::kSpecified) {
    Verdict verdict = Verdict::because(Reason::kReferenceRefused, ending.message, ending.origin);
    verdict.is_broken = ending.how == How::kBroken;
    const bool is_refusal = ending.how == How::kDeclined || ending.how == How::kRaised;
    return is_refusal && may_ask_what_reference_refuses() ? judge_refused_input(call, verdict)
                                                          : verdict;
  }
  if (ending.how == How::kCannotRun || ending.how == How::kBroken) return could_not_run(ending);
  return Verdict::because(
      provenance_ == Provenance::kGuessed ? Reason::kGuessRefused : Reason::kRecordedCallRefused,
      ending.message, ending.origin);
}

// Some operators write or alias without their schema saying so, and a recording does not see what a
// backward pass overwrites.
bool Checker::is_excused(const Symptom& violation) {
  const bool is_shared_with_reference = violation.kind != Kind::kStrayWrite &&
                                        (!op_.is_own_reference() || op_.guesswork) &&
                                        reference().violation(violation.kind) != nullptr;
  const bool may_be_scratch =
      violation.kind == Kind::kInputMutated && op_.guesswork && op_.infers_gradients();
  return is_shared_with_reference || may_be_scratch;
}

Verdict Checker::check_as_given(const Call& call, Depth depth) {
  values_only_ = has_platforms_dtypes_ = false;
  // Values that the user never gave may be no valid input, and then a failure is not the kernel's.
  const bool is_guessed = provenance_ == Provenance::kGuessed;
  const bool must_return =
      op_.is_own_reference() && !is_guessed && !departs_from_example(op_, call);
  setup_.observer.enter(must_return  ? Callee::kCandidate
                        : is_guessed ? Callee::kGuess
                                     : Callee::kReference);
  prepare(call);
  if (!reference().ending().returned()) return judge_reference_ending(call, must_return);
  if (setup_.own_reference && !op_.is_own_reference()) refuse_mistaken_spec();
  // A recording has no way to declare scratch, so an input that its backward pass overwrites
  // counts as scratch, and that pass cannot be repeated.
  if (call.mode == CallMode::kSecondBackward && op_.guesswork &&
      reference().violation(Kind::kInputMutated) != nullptr) {
    Call once = call;
    make_plain(once);
    return check_as_given(once, depth);
  }
  run_candidate(call, callee_for(call), seen_);
  std::vector<std::string> remarks =
      depth == Depth::kFull ? setup_.candidate->remarks() : std::vector<std::string>();
  const LaunchMode launch = depth == Depth::kFull ? setup_.candidate->launch_mode() : LaunchMode();
  Verdict verdict = seen_.ending.returned() ? judge_results(call, depth)
                                            : judge_ending(call, seen_.ending, depth);
  for (const Symptom& violation : seen_.violations) {
    if (!is_excused(violation)) verdict.add(violation);
  }
  std::ranges::move(remarks, std::back_inserter(verdict.remarks));
  // The twin was a plain call, so it says nothing about the layout.
  if (call.mode != CallMode::kPlain && provenance_ == Provenance::kSpecified) verdict.opinions = {};
  verdict.launch = launch;
  return verdict.outcome == Outcome::kPassed ? judge_pass(call) : verdict;
}

// Agreement is a pass only where the kernel had something to get wrong.
Verdict Checker::judge_pass(const Call& call) {
  const Results& results = reference().results();
  if (std::ranges::none_of(results, &Result::defined)) return Verdict::because(Reason::kNoEffect);
  if (seen_.ending.how == How::kNotExercised)
    return Verdict::because(Reason::kBypassed, seen_.ending.message);
  if (reference().is_vacuous()) return Verdict::because(Reason::kVacuousResult);
  if (is_reference_the_candidate() && is_packed(call))
    return Verdict::because(Reason::kOwnReference);
  const auto is_empty = [](const Result& result) { return result.values.empty(); };
  if (std::ranges::all_of(results, is_empty) || (!call.tensors.empty() && call.elements() == 0))
    return {.is_hollow = true};
  if (!setup_.own_reference || !did_nothing(call, results)) return {};
  // An update may rightly change nothing, but an output must be written.
  if (std::ranges::count(op_.arguments, Role::kOutput, &ArgumentSpec::role) == 0)
    return {.is_hollow = true};
  return Verdict::because(Reason::kNoEffect);
}

Verdict Checker::judge_results(const Call& call, Depth depth) {
  Difference first = compare(call, seen_.results);
  if (first.agreement == Agreement::kAgrees) return {};
  // Its caller's tests passed, so this is no kernel that forgot to write.
  if (provenance_ == Provenance::kRecorded && op_.is_own_reference() &&
      holds_only(reference().results(), 0) && holds_only(seen_.results, call.fresh_fill))
    return Verdict::because(Reason::kOnlyAllocates);
  const bool is_of_metadata = first.symptom.kind == Kind::kWrongMetadata;
  Verdict verdict = judge_difference(call, std::move(first), depth);
  if (!is_of_metadata) return verdict;
  values_only_ = true;
  has_platforms_dtypes_ = verdict.outcome == Outcome::kPlatformDifference;
  Difference second = compare(call, seen_.results);
  if (second.agreement == Agreement::kAgrees) return verdict;
  Verdict of_values = judge_difference(call, std::move(second), depth);
  if (of_values.symptoms.empty()) return verdict;
  for (const Symptom& symptom : verdict.symptoms) of_values.add(symptom);
  return of_values;
}

Verdict Checker::judge_difference(const Call& call, Difference difference, Depth depth) {
  const Kind kind = difference.symptom.kind;
  bool leaks = false;
  const auto has_live_poison = [&] {
    setup_.observer.enter(Callee::kReference);
    leaks = reference().non_finite_inputs() == NonFinite::kDead;
    return reference().non_finite_inputs() == NonFinite::kRead;
  };
  const bool is_overflow = difference.agreement == Agreement::kNonFinite &&
                           op_.arithmetic != Arithmetic::kMeasured &&
                           std::ranges::none_of(call.tensors, has_non_finite) &&
                           std::ranges::any_of(call.tensors, has_extreme_floats);
  Verdict verdict =
      decide(std::move(difference),
             {.depth = depth,
              .is_native = setup_.is_native,
              .is_random = evaluate_about(op_, call, op_.random).truthy(),
              .may_not_repeat = op_.is_own_reference() && op_.arithmetic == Arithmetic::kMeasured,
              .is_overflow = is_overflow,
              .is_reference_repeatable = [&] { return is_reference_repeatable(call); },
              .has_non_finite_input = has_live_poison,
              .native = [&] { return native_opinion(call, kind); },
              .twin = [&] { return twin_opinion(call); },
              .is_steady = [&] { return is_steady(call); },
              .dependence_on_memory =
                  [&] {
                    return dependence_on_memory(
                        call, std::bind_front(&Checker::changes_result, this, call));
                  }});
  if (leaks && !verdict.symptoms.empty())
    verdict.remarks.emplace_back("dead elements: the reference never reads the NaN or infinity");
  return verdict;
}

Verdict Checker::judge_ending(const Call& call, const Ending& ending, Depth depth) {
  const auto native = [&]() -> std::optional<Ending> {
    if (!setup_.native || setup_.is_native) return std::nullopt;
    return run_native(call).ending;
  };
  const auto twin = [&] { return is_own_twin(call) ? Opinion::kRefused : twin_opinion(call); };
  return decide(ending, {depth, setup_.is_strict, native, twin});
}

bool Checker::is_reference_the_candidate() const {
  return op_.is_own_reference() ||
         (setup_.is_native && !setup_.own_reference && setup_.on_device.device().is_cpu());
}

bool Checker::is_reference_repeatable(const Call& call) {
  if (is_reference_the_candidate() && op_.arithmetic != Arithmetic::kMeasured) return true;
  setup_.observer.enter(Callee::kReference);
  return compare(call, reference().repeated()).agreement <= Agreement::kNumerics;
}

Opinion Checker::native_opinion(const Call& call, Kind kind) {
  if (!setup_.native) return Opinion::kNotAsked;
  if (setup_.is_native) return Opinion::kSameAnswer;
  const Observation native = run_native(call);
  if (!native.ending.returned()) return Opinion::kRefused;
  if (compare(call, native.results).agreement <= Agreement::kNumerics) return Opinion::kRight;
  // Metadata is compared alone, since the two may have different conventions for NaN.
  const bool is_same = kind == Kind::kWrongMetadata
                           ? have_same_metadata(native.results, seen_.results)
                           : agree_closely(call, native.results);
  return is_same ? Opinion::kSameAnswer : Opinion::kWrong;
}

bool Checker::agree_closely(const Call& call, const Results& other) {
  const Conditioning unknown;
  const auto conditioning = [&]() -> const Conditioning& {
    return op_.arithmetic == Arithmetic::kMeasured ? reference().conditioning() : unknown;
  };
  const Comparison with_other{op_, call, other, conditioning, setup_.tolerances, true};
  return with_other.judge(seen_.results).agreement <= Agreement::kNumerics;
}

Opinion Checker::twin_opinion(const Call& call) {
  if (is_own_twin(call)) return Opinion::kWrong;
  const Observation twin = run_candidate(packed_twin(call));
  if (!twin.ending.returned()) return Opinion::kRefused;
  return compare(call, twin.results).agreement <= Agreement::kNumerics ? Opinion::kRight
                                                                       : Opinion::kWrong;
}

// Guessed indices may make two programs write one element. Either may then win, in any layout.
bool Checker::is_steady(const Call& call) {
  const int repeats = setup_.on_device.device().is_cpu() ? 2 : 8;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const Observation again = run_candidate(call);
    if (again.ending.returned() && compare(call, again.results).agreement <= Agreement::kNumerics)
      return false;
    if (twin_opinion(call) != Opinion::kRight) return false;
  }
  return true;
}

// Atomics round differently from call to call, whatever surrounds the inputs.
bool Checker::changes_result(const Call& call, const Call& other) {
  const Observation again = run_candidate(other);
  return again.ending.returned() && !are_identical(again.results, seen_.results) &&
         !agree_closely(call, again.results);
}

}  // namespace layoutfuzz
