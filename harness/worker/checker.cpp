#include "harness/worker/checker.h"

#include <algorithm>

#include "generators/case/same_bytes.h"
#include "generators/spec/catalog.h"
#include "harness/protocol/could_not_run.h"
#include "support/text.h"
#include "targets/native.h"

namespace layoutfuzz {
namespace {

using How = Ending::How;

bool is_packed(const Call& call) { return (classify(call) & ~kShapeClasses) == 0; }

std::unique_ptr<Kernel> reference_kernel(Workbench& bench, const Operator& op) {
  if (op.reference.empty()) return nullptr;
  return bench.target_named(op.reference == "self" ? bench.settings.target : op.reference)
      .kernel(op);
}

Verdict failure(Kind kind, const Ending& ending) {
  Verdict verdict;
  verdict.add({.kind = kind,
               .summary = ending.message.substr(0, 1000),
               .log = ending.log.empty() ? ending.origin : ending.log});
  return verdict;
}

Verdict refusal(const std::string& prefix, const Ending& ending) {
  return {
      .outcome = Outcome::kDeclined, .reason = prefix + ending.message, .origin = ending.origin};
}

// For most operators the dispatcher resolves a lazy bit before any backend's kernel runs.
ClassSet withheld_bits(const Operator& op) {
  ClassSet bits = 0;
  if (!passes_lazy_bit(op.name(), c10::DispatchKey::Conjugate)) bits |= set_of(LayoutClass::kConj);
  if (!passes_lazy_bit(op.name(), c10::DispatchKey::Negative)) bits |= set_of(LayoutClass::kNeg);
  return bits & ~op.promised_bits;
}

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
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      if (call.label_of(i) == result.label)
        return same_bytes(*call.tensors[i].values, result.values);
    }
    return false;
  });
}

}  // namespace

Checker::Checker(Workbench& bench, const Operator& op, const std::string& target)
    : bench_(bench),
      op_(op),
      is_native_(target == "aten"),
      is_strict_(bench.settings.strict && target == bench.settings.target),
      withheld_bits_(is_native_ || is_strict_ ? 0 : withheld_bits(op)),
      candidate_(bench.target_named(target).kernel(op)),
      native_(op.dispatched && op.reference.empty() ? make_native_kernel(op.name()) : nullptr),
      own_reference_(reference_kernel(bench, op)) {
  if (!own_reference_ && !native_) throw CannotTest("this PyTorch has no operator " + op.name());
  // A user's reference is written for the device, like the kernel beside it.
  const Reference unprepared(op, own_reference_ ? *own_reference_ : *native_,
                             own_reference_ ? bench.on_device : bench.on_host, bench.on_device);
  expectations_.push_back({unprepared, {}});
  expectations_.push_back({unprepared, {}});
  for (const OperatorTolerance& entry : bench.settings.tolerances) {
    if (matches_operator(entry.op, op.name()) || matches_operator(entry.op + ".*", op.name()))
      tolerances_.push_back(entry.tolerance);
  }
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
void Checker::refuse_a_mistaken_spec() {
  if (const Symptom* write = reference().trespass(Kind::kInputMutated)) {
    throw InputError(
        fmt::format("{}: the reference writes to an input ({}); give that argument \"role\": "
                    "\"mutated\", or copy it first",
                    op_.name(), write->summary));
  }
  const std::size_t count = reference().results().size();
  if (!op_.results.empty() && op_.results.rbegin()->first >= count) {
    throw InputError(
        fmt::format("{}: results.{}: the reference gives only {}, and they are numbered from 0",
                    op_.name(), op_.results.rbegin()->first, count));
  }
}

Observation Checker::run_candidate(const Call& call) {
  bench_.board.enter(Phase::kCandidate);
  ++bench_.board.candidate_calls;
  return bench_.on_device.run(op_, call, *candidate_);
}

Observation Checker::run_native(const Call& call) {
  bench_.board.enter(Phase::kNative);
  Observation native = bench_.on_device.run(op_, call, *native_);
  // The context is lost, so end as a death in this phase: a note against PyTorch.
  if (native.ending.how == How::kDeviceFault) std::_Exit(EXIT_FAILURE);
  return native;
}

Difference Checker::compare(const Call& call, const Results& actual) {
  const bool promises_strides = std::ranges::any_of(
      op_.results, [](const auto& result) { return !result.second.strides.is_none(); });
  Results& accepted = expectation_->accepted;
  if (!promises_strides && (are_identical(actual, reference().results()) ||
                            (!accepted.empty() && are_identical(actual, accepted))))
    return {};
  bench_.board.enter(Phase::kReference);
  const auto conditioning = [this]() -> const Conditioning& { return reference().conditioning(); };
  const bool allow_tf32 = !bench_.on_device.device().is_cpu();
  const Results& expected = reference().results();
  const Comparison comparison{op_,         call,       expected,    conditioning,
                              tolerances_, allow_tf32, values_only_};
  Difference difference = has_platforms_dtypes_ ? comparison.judge(in_dtypes_of(expected, actual))
                                                : comparison.judge(actual);
  if (difference.agreement == Agreement::kAgrees && !values_only_) accepted = actual;
  return difference;
}

Verdict Checker::check(const Call& call, Depth depth) {
  Verdict verdict = check_as_given(call, depth);
  if (verdict.symptoms.empty() || verdict.in_family(Kind::kCrash) != nullptr) return verdict;
  if (const ClassSet bits = classify(call) & withheld_bits_; bits != 0) {
    verdict = check_as_given(with_bits_resolved(call, bits), depth);
    if (verdict.symptoms.empty()) {
      return Verdict::noted(Outcome::kNotExercised,
                            fmt::format("ignores the lazy {} bit, which the dispatcher hands to no "
                                        "kernel of this operator (--strict reports it)",
                                        (bits & set_of(LayoutClass::kNeg)) != 0 ? "neg" : "conj"));
    }
  }
  if (departs_from_example(op_, call) && !is_right_when_packed(call))
    return Verdict::noted(Outcome::kInvalid, "overlap changes the example's values too much");
  return verdict;
}

// Several times, since repeated indices make a scatter's result a matter of chance.
bool Checker::is_right_when_packed(const Call& call) {
  Call twin = packed_twin(call);
  for (const std::uint8_t fill : {0xFF, 0x7B, 0x00}) {
    twin.fresh_fill = fill;
    if (!check_as_given(twin, Depth::kFamily).symptoms.empty()) return false;
  }
  return true;
}

Verdict Checker::check_as_given(const Call& call, Depth depth) {
  Board& board = bench_.board;
  const bool is_own_reference = op_.reference == "self";
  // Values that the user never gave may be no valid input, and then a failure is not the kernel's.
  const bool must_return = is_own_reference && !departs_from_example(op_, call);
  board.enter(must_return ? Phase::kCandidate : Phase::kReference);
  prepare(call);
  if (const Ending& ending = reference().ending(); !ending.returned()) {
    if (must_return) return judge_ending(call, ending, Depth::kFamily);
    // The context is lost, so end as a death in this phase: a note against the reference.
    if (ending.how == How::kDeviceFault) std::_Exit(EXIT_FAILURE);
    return {.outcome = Outcome::kInvalid,
            .reason = ending.message,
            .origin = ending.origin,
            .is_broken = ending.how == How::kBroken};
  }
  if (own_reference_ && !is_own_reference) refuse_a_mistaken_spec();
  board.enter(Phase::kCandidate);
  ++board.candidate_calls;
  bench_.on_device.run(op_, call, *candidate_, seen_);
  std::vector<std::string> remarks =
      depth == Depth::kFull ? candidate_->remarks() : std::vector<std::string>();
  Verdict verdict = seen_.ending.returned() ? judge_results(call, depth)
                                            : judge_ending(call, seen_.ending, depth);
  for (const Symptom& trespass : seen_.trespasses) {
    // Some operators write or alias without their schema saying so.
    const bool is_customary = trespass.kind != Kind::kStrayWrite && !is_own_reference &&
                              reference().trespass(trespass.kind) != nullptr;
    if (!is_customary) verdict.add(trespass);
  }
  verdict.remarks = std::move(remarks);
  return verdict.outcome == Outcome::kPassed ? judge_pass(call) : verdict;
}

// Agreement is a pass only where the kernel had something to get wrong.
Verdict Checker::judge_pass(const Call& call) {
  const Results& results = reference().results();
  if (std::ranges::none_of(results, &Result::defined))
    return Verdict::noted(Outcome::kNotExercised, "the kernel returned nothing and wrote nothing");
  if (seen_.ending.how == How::kNotExercised)
    return Verdict::noted(Outcome::kNotExercised, seen_.ending.message);
  if (reference().is_vacuous())
    return Verdict::noted(Outcome::kNotExercised, "the expected result is all zero or NaN");
  if (is_reference_the_candidate() && is_packed(call))
    return Verdict::noted(Outcome::kNotExercised,
                          "on packed inputs the kernel is its own reference");
  const auto is_empty = [](const Result& result) { return result.values.empty(); };
  if (std::ranges::all_of(results, is_empty) || (!call.tensors.empty() && call.elements() == 0))
    return {.is_hollow = true};
  if (!own_reference_ || !did_nothing(call, results)) return {};
  // An update may rightly change nothing, but an output must be written.
  if (std::ranges::count(op_.arguments, Role::kOutput, &ArgumentSpec::role) == 0)
    return {.is_hollow = true};
  return Verdict::noted(Outcome::kNotExercised, "the kernel returned nothing and wrote nothing");
}

Verdict Checker::judge_results(const Call& call, Depth depth) {
  values_only_ = has_platforms_dtypes_ = false;
  Difference first = compare(call, seen_.results);
  if (first.agreement == Agreement::kAgrees) return {};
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

Verdict Checker::judge_ending(const Call& call, const Ending& ending, Depth depth) {
  if (ending.how == How::kDeviceFault) return failure(Kind::kCrash, ending);
  if (ending.how == How::kCannotRun || ending.how == How::kBroken) {
    return {.outcome = Outcome::kNotExercised,
            .reason = kCouldNotRun + ending.message,
            .is_broken = ending.how == How::kBroken};
  }
  if (ending.how == How::kDeclined && !is_strict_) return refusal("", ending);
  Verdict verdict = failure(Kind::kError, ending);
  if (native_ && !is_native_) {
    const Ending native = run_native(call).ending;
    // Native's own accident excuses nothing.
    if (!native.returned() && native.how != How::kRaised)
      return refusal("native PyTorch refuses too: ", native);
    verdict.native = native.returned() ? "right" : "same answer";
  }
  if (depth == Depth::kFull) verdict.twin = is_packed(call) ? "refused" : twin_opinion(call);
  return verdict;
}

bool Checker::is_reference_the_candidate() const {
  return op_.reference == "self" ||
         (is_native_ && !own_reference_ && bench_.on_device.device().is_cpu());
}

bool Checker::is_reference_repeatable(const Call& call) {
  bench_.board.enter(Phase::kReference);
  return compare(call, reference().repeated()).agreement <= Agreement::kNumerics;
}

std::string Checker::native_opinion(const Call& call, Kind kind) {
  if (!native_) return "";
  if (is_native_) return "same answer";
  const Observation native = run_native(call);
  if (!native.ending.returned()) return "refused";
  if (compare(call, native.results).agreement <= Agreement::kNumerics) return "right";
  // The values are judged apart, since the two may have their own conventions for NaN.
  const bool is_same = kind == Kind::kWrongMetadata
                           ? have_same_metadata(native.results, seen_.results)
                           : agree_closely(call, native.results);
  return is_same ? "same answer" : "wrong";
}

bool Checker::agree_closely(const Call& call, const Results& other) const {
  const Conditioning unknown;
  const Comparison with_other{
      op_, call, other, [&]() -> const Conditioning& { return unknown; }, tolerances_, true};
  return with_other.judge(seen_.results).agreement <= Agreement::kNumerics;
}

std::string Checker::twin_opinion(const Call& call) {
  if (is_packed(call)) return "wrong";
  const Observation twin = run_candidate(packed_twin(call));
  if (!twin.ending.returned()) return "refused";
  return compare(call, twin.results).agreement <= Agreement::kNumerics ? "right" : "wrong";
}

// A stray read is a finding when the result depends on it. An unwritten output is the same
// dependence on what fresh memory holds.
std::optional<Kind> Checker::dependence_on_surroundings(const Call& call) {
  const auto changes_result = [&](const Call& other) {
    const Observation again = run_candidate(other);
    // Atomics round differently from call to call, whatever surrounds the inputs.
    return again.ending.returned() && !are_identical(again.results, seen_.results) &&
           !agree_closely(call, again.results);
  };
  Call other = call;
  other.fresh_fill = call.fresh_fill == 0 ? 0x7B : 0;
  std::optional<Kind> kind =
      changes_result(other) ? std::optional(Kind::kUnwrittenOutput) : std::nullopt;
  other.fresh_fill = call.fresh_fill;
  for (const Poison poison : {Poison::kHigh, Poison::kLow, Poison::kNaN, Poison::kPattern}) {
    bool differs = false;
    for (const Tensor& tensor : call.tensors) {
      // An extreme integer could be read as an index, and crash a call that did not.
      const Poison mild = poison == Poison::kHigh ? Poison::kPattern : Poison::kZero;
      other.storages[tensor.storage].poison = is_inexact(tensor.dtype) ? poison : mild;
      differs =
          differs || other.storages[tensor.storage].poison != call.storages[tensor.storage].poison;
    }
    if (!kind && differs && changes_result(other)) kind = Kind::kStrayRead;
  }
  // A kernel that is not deterministic changes its result whatever surrounds it.
  constexpr int kRepeats = 8;
  for (int repeat = 0; kind && repeat < kRepeats; ++repeat) {
    if (changes_result(call)) return std::nullopt;
  }
  return kind;
}

Verdict Checker::judge_difference(const Call& call, Difference difference, Depth depth) {
  Symptom& symptom = difference.symptom;
  if (difference.agreement == Agreement::kNumerics) {
    return Verdict::noted(Outcome::kNumerics,
                          "rounds more coarsely than " +
                              name_of(reference().results()[symptom.result].dtype) + " needs");
  }
  if (!is_reference_the_candidate() && !is_reference_repeatable(call)) {
    return Verdict::noted(Outcome::kReferenceInconsistent,
                          "the reference gives another result when it is called again");
  }
  const bool non_finite =
      difference.agreement == Agreement::kNonFinite ||
      (symptom.kind == Kind::kWrongValue && std::ranges::any_of(call.tensors, has_non_finite));
  Verdict verdict;
  verdict.native = native_opinion(call, symptom.kind);
  const bool is_doubtful = non_finite || verdict.is_shared_with_native();
  if (is_doubtful || depth == Depth::kFull) verdict.twin = twin_opinion(call);
  const bool twin_is_right = verdict.twin == "right";
  std::optional<Verdict> excuse;
  if (twin_is_right && verdict.is_shared_with_native() && non_finite) {
    excuse = Verdict::noted(Outcome::kReferenceInconsistent,
                            "native PyTorch treats NaN or infinity differently in this layout");
  } else if (!twin_is_right && verdict.is_shared_with_native() &&
             (!is_native_ || non_finite || symptom.kind == Kind::kWrongMetadata)) {
    excuse = Verdict::noted(
        Outcome::kPlatformDifference,
        non_finite ? "native PyTorch treats NaN or infinity differently on this device"
                   : "native PyTorch on this device differs from the CPU in the same way");
  } else if (!twin_is_right && non_finite) {
    excuse = Verdict::noted(Outcome::kNumerics,
                            "treats NaN, infinity or overflow differently, in every layout");
  }
  const bool may_depend = symptom.kind == Kind::kWrongValue && (excuse || depth == Depth::kFull);
  const std::optional<Kind> dependence =
      may_depend ? dependence_on_surroundings(call) : std::nullopt;
  if (excuse && !dependence) return *excuse;
  symptom.kind = dependence.value_or(symptom.kind);
  if (is_native_) verdict.native.clear();
  verdict.add(std::move(symptom));
  return verdict;
}

}  // namespace layoutfuzz
