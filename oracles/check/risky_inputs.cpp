// The parts of Checker for inputs that a kernel may refuse: those that the reference refuses, and
// those past 2^31 elements. Only leaving its memory, or its output unwritten, counts against it.
#include <algorithm>

#include "generators/spec/evaluator.h"
#include "oracles/check/checker.h"
#include "oracles/check/memory_dependence.h"
#include "oracles/compare/results.h"
#include "oracles/verdict/refusal.h"

namespace layoutfuzz {
namespace {

// The first element that differs by more than another order of summation could explain.
std::optional<UnsteadyResult> first_change(const Operator& op, const Call& call, const Results& one,
                                           const Results& other) {
  for (std::size_t index = 0; index < std::min(one.size(), other.size()); ++index) {
    const Result& result = one[index];
    const auto rule = op.results.find(index);
    if (!are_shaped_alike(result, other[index]) ||
        (rule != op.results.end() && evaluate_about(op, call, rule->second.ignore).truthy()))
      continue;
    for (std::int64_t i = 0; i < result.numel(); ++i) {
      const Number a = result.at(i);
      const Number b = other[index].at(i);
      if (equal_or_both_nan(a, b) ||
          (is_finite(a - b) && std::abs(a - b) <= (std::abs(a) + std::abs(b)) / 16))
        continue;
      return UnsteadyResult{label_of_result(one, index), static_cast<int>(index),
                            unravel(i, result.sizes)};
    }
  }
  return std::nullopt;
}

// An output that the caller provides is as fresh as one that the kernel allocates.
Call with_outputs_filled(const Operator& op, Call call) {
  for (Tensor& tensor : call.tensors) {
    if (op.arguments[tensor.argument].role == Role::kOutput &&
        !call.shares_storage(&tensor - call.tensors.data()))
      tensor.values =
          std::make_shared<const Bytes>(tensor.values->size(), std::byte{call.fresh_fill});
  }
  return call;
}

}  // namespace

Observation Checker::run_at_risk(const Call& call, CheckObserver::Callee callee) {
  Observation seen;
  run_candidate(call, callee, seen);
  // A device's assert is a refusal, but the context is lost: the worker dies with a note.
  const bool counts =
      callee == CheckObserver::Callee::kAtRisk && tells_of_unmapped_address(seen.ending.message);
  if (!counts) die_if_device_is_lost(seen.ending);
  return seen;
}

bool Checker::may_ask_what_reference_refuses() const {
  // Where the harness could not complete the call, the nonsense is its own.
  const auto is_computed = [](const ArgumentSpec& spec) {
    return spec.follows_result() || (!spec.derived_from.empty() && !spec.is_built());
  };
  return !is_reference_the_candidate() && !op_.guesswork &&
         std::ranges::none_of(op_.arguments, is_computed);
}

Verdict Checker::judge_refused_input(const Call& given, Verdict invalid) {
  Call call = given;
  make_plain(call);
  const auto run = [&](const Call& each) {
    return run_at_risk(with_outputs_filled(op_, each), CheckObserver::Callee::kAtRisk);
  };
  Observation seen = run(call);
  const auto add_fault = [&](const Ending& ending) {
    if (ending.how == Ending::How::kDeviceFault)
      invalid.add({.kind = Kind::kCrash, .evidence = DeviceFault{ending.message}});
  };
  add_fault(seen.ending);
  if (seen.ending.returned() || !invalid.symptoms.empty())
    invalid.why = Reason::kOnlyReferenceRefused;
  if (!seen.ending.returned()) return invalid;
  invalid.launch = setup_.candidate->launch_mode();
  for (Symptom& violation : seen.violations) {
    if (violation.kind == Kind::kStrayWrite) invalid.add(std::move(violation));
  }
  std::optional<UnsteadyResult> change;
  const std::optional<Kind> kind = dependence_on_memory(call, [&](const Call& other) {
    if (invalid.in_family(Family::kCrash) != nullptr) return false;
    const Observation again = run(other);
    add_fault(again.ending);
    auto found = first_change(op_, call, seen.results, again.results);
    if (found && !change) change = found;
    return found.has_value();
  });
  if (kind) invalid.add({*kind, change.value()});
  if (invalid.symptoms.empty()) invalid.launch = {};
  return invalid;
}

Verdict Checker::check_enlarged(const Call& given, Depth depth) {
  Call call = given;
  make_plain(call);
  Verdict small = check(call, depth, provenance_);
  if (small.outcome != Outcome::kPassed && small.why != Reason::kOwnReference) return small;
  call = given;
  call.fresh_fill = kNaNFill;  // So that what it leaves unwritten by right is not compared.
  Observation seen;
  // What ends the worker in the rehearsal has nothing to do with 32 bits.
  for (const bool is_rehearsal : {true, false}) {
    call.is_rehearsal = is_rehearsal;
    seen = run_at_risk(
        call, is_rehearsal ? CheckObserver::Callee::kRehearsal : CheckObserver::Callee::kAtRisk);
    if (seen.ending.how != Ending::How::kReturned) break;
  }
  const Ending& ending = seen.ending;
  if (ending.how == Ending::How::kDeviceFault)
    seen.ending.symptoms.push_back({.kind = Kind::kCrash, .evidence = DeviceFault{ending.message}});
  // A kernel that refuses the input has nothing to get wrong on it.
  const bool is_settled = ending.returned() || ending.how == Ending::How::kDeclined;
  if (ending.symptoms.empty())
    return is_settled ? small : Verdict::because(Reason::kWrapNotRuledOut, ending.message);
  Verdict verdict = Verdict::failure(ending.symptoms.front());
  verdict.remarks = setup_.candidate->remarks();
  verdict.launch = setup_.candidate->launch_mode();
  return verdict;
}

}  // namespace layoutfuzz
