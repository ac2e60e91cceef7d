#include "harness/triage/case_probe.h"

#include <algorithm>

#include "harness/process/deadline.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kRememberedFailures = 32;
constexpr std::size_t kLargestRemembered = 1 << 18;  // Bytes of JSON.
// More failures in a row than another, flaky fault gives by chance.
constexpr int kLongStreak = 6;

}  // namespace

Verdict check_as(CaseRunner& runner, const Subject& subject, const Json& input,
                 const ReproOptions& options, bool full) {
  if (options.needs_fresh) runner.refresh();
  return runner
      .attempt(subject, input, {.full = full, .is_generic = options.is_generic}, runner.timeout())
      .verdict;
}

ProbeResult CaseProbe::run(const Json& candidate) {
  const std::string text = dump_json(candidate);
  const std::uint64_t key = stable_hash(text);
  if (const auto known = answers_.find(key); known != answers_.end())
    return known->second ? ProbeResult::kFails : ProbeResult::kPasses;
  if (exhausted()) return ProbeResult::kUnknown;
  // A huge case takes seconds to try, and one that will not shrink would hold up the campaign.
  budget_ -= 1 + std::min<std::int64_t>(std::ssize(text) >> 20, 15);
  try {
    const std::optional<Verdict> verdict = failure_of(candidate);
    // A flaky case may have had too few of its tries.
    if (!verdict && options_.tries > 1 && is_out_of_time()) return ProbeResult::kUnknown;
    answers_[key] = verdict;
    if (!verdict) return ProbeResult::kPasses;
  } catch (const OutOfTime&) {
    seconds_ = 0;
    return ProbeResult::kUnknown;
  }
  if (text.size() <= kLargestRemembered) failed_.push_back(candidate);
  if (failed_.size() > kRememberedFailures) failed_.pop_front();
  return ProbeResult::kFails;
}

std::optional<Verdict> CaseProbe::failure_of(const Json& candidate) {
  const TrialOptions trying{.families = family_bit(options_.family),
                            .tries = options_.tries,
                            .seconds = std::min(seconds_ - clock_.seconds(), 1e9),
                            .is_generic = options_.is_generic,
                            .has_one_queue = options_.has_one_queue};
  Verdict verdict;
  for (int streak = 0; streak < options_.repeats; ++streak) {
    if (options_.needs_fresh && streak == 0) runner_.refresh();
    verdict = runner_.attempt(subject_, candidate, trying, options_.timeout).verdict;
    if (verdict.in_family(options_.family) != nullptr) continue;
    saw_waning_ = saw_waning_ || streak >= kLongStreak;
    note_other(candidate, verdict);
    return std::nullopt;
  }
  return verdict;
}

void CaseProbe::note_other(const Json& candidate, const Verdict& verdict) {
  const auto is_noted = [&](const Failure& other) {
    return other.verdict.in_family(verdict.symptoms[0].family()) != nullptr;
  };
  if (!verdict.symptoms.empty() && std::ranges::none_of(others_, is_noted))
    others_.push_back({candidate, verdict});
  if (verdict.in_family(Family::kWrongResult) != nullptr ||
      verdict.in_family(Family::kStrayWrite) != nullptr)
    last_mild_ = {candidate, verdict};
}

std::optional<Json> CaseProbe::complete(const Json& candidate) {
  try {
    return runner_.complete(subject_, candidate);
  } catch (const OutOfTime&) {
    seconds_ = 0;
    return std::nullopt;
  }
}

void CaseProbe::allow(std::int64_t calls, double seconds) {
  budget_ = std::max<std::int64_t>(budget_, 0) + calls;
  clock_ = {};
  seconds_ = seconds;
}

void CaseProbe::assume_failing(const Failure& failure) {
  answers_[stable_hash(dump_json(failure.input))] = failure.verdict;
}

std::optional<Verdict> CaseProbe::verdict_on(const Json& input) const {
  const auto known = answers_.find(stable_hash(dump_json(input)));
  return known == answers_.end() ? std::nullopt : known->second;
}

}  // namespace layoutfuzz
