#include "harness/triage/reproduction.h"

#include <algorithm>

#include "generators/domain/earlier_calls.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kFirstRuns = 30;
constexpr std::int64_t kMostSampledRuns = 4000;
// Enough to tell a rate, where failures are cheap and where each costs a worker.
constexpr std::int64_t kEnoughFailures = 10;
constexpr std::int64_t kEnoughCostlyFailures = 3;
// This many times the mean wait for a failure: a trigger is named after some fifty probes, and none
// of them may miss.
constexpr std::int64_t kWaitsForAMiss = 14;

}  // namespace

bool ReproFinder::fails_when_fresh(const Json& input, int times) {
  for (int turn = 0; turn < times; ++turn) {
    runner_.refresh();
    Verdict verdict = runner_.check(subject_, input, false, runner_.timeout());
    if (verdict.in_family(family_) == nullptr) return false;
    last_failure_ = std::move(verdict);
  }
  return true;
}

void ReproFinder::extend(Sample& sample, const Json& input, std::int64_t most_runs) {
  const std::int64_t enough = ends_worker(family_) ? kEnoughCostlyFailures : kEnoughFailures;
  const Stopwatch clock;
  while (sample.runs < most_runs && sample.failures < enough &&
         (sample.runs == 0 || clock.seconds() < seconds_)) {
    const TrialOptions trying{.families = family_bit(family_),
                              .tries = most_runs - sample.runs,
                              .seconds = seconds_ - clock.seconds()};
    Trial trial = runner_.attempt(subject_, input, trying, runner_.timeout());
    sample.runs += trial.tries;
    if (trial.verdict.in_family(family_) == nullptr) continue;
    ++sample.failures;
    last_failure_ = std::move(trial.verdict);
  }
}

std::optional<Reproduction> ReproFinder::flaky(const Json& input, const Sample& sample) const {
  if (sample.failures == 0 || sample.failures == sample.runs) return std::nullopt;
  Reproduction found{{input, last_failure_}, options()};
  found.options.tries = kWaitsForAMiss * sample.runs / sample.failures;
  return found;
}

std::optional<Reproduction> ReproFinder::steady(Json input) const {
  Reproduction found{{std::move(input), last_failure_}, options()};
  found.options.needs_fresh = true;
  return found;
}

// Twice, or a flaky failure would now and then pass for one that needs these calls.
std::optional<Reproduction> ReproFinder::after_earlier_cases(
    Json input, const EarlierCases& earlier, std::initializer_list<std::int64_t> reaches) {
  for (const std::int64_t reach : reaches) {
    const std::size_t had = before_.size();
    const Stopwatch clock;
    for (auto back = std::ssize(before_) + 1; earlier && back <= reach; ++back) {
      if (back > 8 && clock.seconds() > seconds_) return std::nullopt;
      if (std::optional<Json> one = earlier(back)) before_.insert(before_.begin(), std::move(*one));
    }
    if (before_.size() == had) break;
    input = with_earlier_calls(std::move(input), before_);
    if (fails_when_fresh(input, 2)) return steady(std::move(input));
  }
  return std::nullopt;
}

std::optional<Reproduction> ReproFinder::find(const Json& input, const EarlierCases& earlier) {
  if (has_earlier_calls(input)) return fails_when_fresh(input, 2) ? steady(input) : std::nullopt;
  const bool fails_first = fails_when_fresh(input, 1);
  Sample sample;
  extend(sample, input, kFirstRuns);
  const bool fails_later = sample.failures == sample.runs;
  if (fails_first && (fails_later || (sample.failures == 0 && fails_when_fresh(input, 3))))
    return steady(input);
  if (fails_later) {
    Json twice = with_earlier_calls(input, std::vector<Json>(1, input));
    if (fails_when_fresh(twice, 2) && !fails_when_fresh(input, 1)) return steady(std::move(twice));
  }
  ++sample.runs;
  sample.failures += fails_first ? 1 : 0;
  if (sample.failures == 0) {
    if (auto found = after_earlier_cases(input, earlier, {8, 64})) return found;
    runner_.refresh();  // Those calls may have left it failing for good.
  }
  extend(sample, input, kMostSampledRuns);
  if (sample.failures > 0) return flaky(input, sample);
  return after_earlier_cases(input, earlier, {512, 4096});
}

std::optional<Reproduction> ReproFinder::find_flaky(const Json& input) {
  if (has_earlier_calls(input)) return std::nullopt;
  runner_.refresh();
  Sample sample;
  extend(sample, input, kMostSampledRuns);
  // A kernel that fails only at its first call, or only after it, keeps state.
  const bool keeps_state = sample.failures == 1 || sample.failures + 1 == sample.runs;
  return keeps_state ? std::nullopt : flaky(input, sample);
}

}  // namespace layoutfuzz
