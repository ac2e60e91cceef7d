#include "harness/triage/confirmation.h"

#include <algorithm>

#include "generators/domain/earlier_calls.h"
#include "harness/process/deadline.h"

namespace layoutfuzz {
namespace {

constexpr int kConfirmations = 10;
constexpr int kFreshConfirmations = 3;
constexpr std::int64_t kFlakyFailures = 5;
constexpr std::int64_t kLeastFlakyRuns = 60;
constexpr std::int64_t kMostReplays = 20'000;
constexpr double kLongestReplay = 60;
// NVRTC alone has taken over 30 s on a busy machine.
constexpr double kSetupTimeouts = 6;
constexpr double kShortestSetupSeconds = 20;

bool has_run_enough(const ReproOptions& options, bool is_on_cpu, std::int64_t runs,
                    std::int64_t failures) {
  const bool is_costly = ends_worker(options.family);
  if (options.tries > 1) {
    return runs >= std::min(kMostConfirmationRuns, std::max(kLeastFlakyRuns, 2 * options.tries)) ||
           (failures >= kFlakyFailures && (runs >= kLeastFlakyRuns || is_costly));
  }
  if (is_costly && !is_on_cpu) return runs >= 1;
  return runs >= (options.needs_fresh || is_costly ? kFreshConfirmations : kConfirmations);
}

std::int64_t tries_to_repeat(const Reproducer& finding) {
  if (!finding.is_flaky() || finding.needs_earlier_call()) return 1;
  return std::min(kMostReplays, 20 * finding.runs / (finding.failures + 1));
}

}  // namespace

bool confirm(CaseRunner& runner, const Subject& subject, const ReproOptions& options,
             const TimeLimit& time, Reproducer& finding) {
  std::int64_t runs = 0;
  std::int64_t failures = 0;
  const Family family = family_of(finding.kind);
  while (!has_run_enough(options, runner.is_on_cpu(), runs, failures)) {
    if (failures > 0 && (time.left() <= 0 || seconds_left(Stage::kExplaining) <= 0)) break;
    if (options.needs_fresh) runner.refresh();
    const TrialOptions trying{failures == 0, family_bit(family),
                              std::min(options.tries, kMostConfirmationRuns - runs),
                              kLongestSampling};
    Trial trial = runner.attempt(subject, finding.input, trying, runner.timeout());
    runs += trial.tries;
    const Symptom* symptom = trial.verdict.in_family(family);
    if (symptom == nullptr && options.tries > 1 && time.left() <= 0) break;
    if (symptom == nullptr || failures++ > 0) continue;
    finding.kind = symptom->kind;
    finding.verdict = std::move(trial.verdict);
  }
  finding.runs = runs;
  finding.failures = failures;
  return failures > 0;
}

Verdict check_patiently(CaseRunner& runner, const Subject& subject, const Json& input) {
  const double timeout = runner.settings().timeout;
  runner.refresh();
  runner.warm_up();
  const Stopwatch clock;
  Verdict first = runner.check(subject, input, false,
                               std::max(kSetupTimeouts * timeout, kShortestSetupSeconds));
  const double seconds = clock.seconds();
  if (first.in_family(Family::kTimeout) != nullptr || seconds <= timeout) return first;
  Verdict second = runner.check(subject, input, false, timeout);
  if (second.in_family(Family::kTimeout) == nullptr) runner.allow_for_setup(2 * seconds);
  return second;
}

Verdict check_again(CaseRunner& runner, const Subject& subject, const Json& input,
                    const Reproducer& stored, bool full) {
  if (has_earlier_calls(input)) runner.refresh();
  const TrialOptions options{
      .full = full, .tries = tries_to_repeat(stored), .seconds = kLongestReplay};
  Verdict verdict = runner.attempt(subject, input, options, runner.timeout()).verdict;
  const bool is_same_hang = stored.kind == Kind::kTimeout && runner.is_on_cpu();
  if (verdict.in_family(Family::kTimeout) == nullptr || is_same_hang) return verdict;
  verdict = check_patiently(runner, subject, input);
  if (verdict.in_family(Family::kTimeout) != nullptr) return verdict;
  return runner.attempt(subject, input, options, runner.timeout()).verdict;
}

}  // namespace layoutfuzz
