#include "harness/triage/triage.h"

#include <algorithm>

#include "harness/process/deadline.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kThoroughPatience = 8;
constexpr std::int64_t kMostReplays = 20'000;
constexpr double kLongestReplay = 60;
// A fresh worker takes milliseconds on the CPU and seconds on a device, and a crash costs one.
constexpr double kCpuShrinkSeconds = 150;
constexpr double kDeviceShrinkSeconds = 600;
constexpr double kLeadsShare = 2.0 / 3;  // Of what is left, so that a second bug gets some too.
constexpr double kShortestLead = 1;
constexpr int kSteadyRuns = 8;
constexpr std::int64_t kCheapScreenings = 256;
constexpr std::int64_t kCpuFreshScreenings = 32;
constexpr std::int64_t kDeviceFreshScreenings = 4;

std::int64_t tries_to_repeat(const Reproducer& finding) {
  if (!finding.is_flaky() || finding.needs_earlier_call()) return 1;
  return std::min(kMostReplays, 20 * finding.runs / (finding.failures + 1));
}

}  // namespace

Verdict check_again(Runner& runner, const Subject& subject, const Json& input,
                    const Reproducer& stored, bool full) {
  if (input.contains("before")) runner.refresh();
  const TrialRequest request{
      .full = full, .tries = tries_to_repeat(stored), .seconds = kLongestReplay};
  Verdict verdict = runner.attempt(subject, input, request, runner.timeout()).verdict;
  const bool is_same_hang = stored.kind == Kind::kTimeout && runner.is_on_cpu();
  if (verdict.in_family(Family::kTimeout) == nullptr || is_same_hang) return verdict;
  verdict = check_patiently(runner, subject, input);
  if (verdict.in_family(Family::kTimeout) != nullptr) return verdict;
  return runner.attempt(subject, input, request, runner.timeout()).verdict;
}

double default_shrink_seconds(const Settings& settings) {
  return settings.device == "cpu" ? kCpuShrinkSeconds : kDeviceShrinkSeconds;
}

std::optional<Outcome> Study::follow(Runner& runner, Failure failure, KnownFaults& ledger) const {
  std::deque<Failure> others;
  try {
    const Outcome outcome = follow_families(runner, std::move(failure), ledger, others);
    for (; !others.empty(); others.pop_front())
      follow_families(runner, others.front(), ledger, others);
    return outcome;
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

Outcome Study::follow_families(Runner& runner, Failure failure, KnownFaults& ledger,
                               std::deque<Failure>& others) const {
  Outcome gravest = Outcome::kNotExercised;
  while (!failure.verdict.symptoms.empty()) {
    const Family family = leading_family(failure.verdict);
    gravest = std::min(gravest, follow_lead(runner, {failure, family}, ledger, others));
    std::erase_if(failure.verdict.symptoms,
                  [&](const Symptom& symptom) { return family_of(symptom.kind) == family; });
  }
  return gravest;
}

// No trigger tells such a fault from another, but a second look does. If it is another, the lead
// learns how to keep the two apart.
bool Study::is_known_unsteady_fault(Runner& runner, Lead& lead, KnownFaults& ledger) const {
  const Json& input = lead.failure.input;
  const auto fails = [&] {
    return runner.check(subject, input, false, runner.timeout()).in_family(lead.family) != nullptr;
  };
  const auto screened = [&](Recurrence recurrence, bool is_costly) {
    const std::int64_t most = !is_costly           ? (is_thorough ? INT64_MAX : kCheapScreenings)
                              : runner.is_on_cpu() ? kCpuFreshScreenings
                                                   : kDeviceFreshScreenings;
    if (ledger.note_screening(recurrence, most)) ledger.note_dead_end(lead.family);
    return true;
  };
  lead.needs_fresh = ledger.knows(Recurrence::kAfterEarlierCall);
  if (lead.needs_fresh) {
    runner.refresh();
    if (input.contains("before") || !fails()) return screened(Recurrence::kAfterEarlierCall, true);
  }
  lead.is_amid_flakes = ledger.may_be_flake(*make_domain(subject.definition()), input, lead.family);
  const bool is_costly = ReproOptions{lead.family}.is_costly();
  for (int run = 0; lead.is_amid_flakes && run < (is_costly ? 2 : kSteadyRuns); ++run) {
    if (!fails()) return screened(Recurrence::kFlaky, is_costly);
  }
  return false;
}

Outcome Study::follow_lead(Runner& runner, Lead lead, KnownFaults& ledger,
                           std::deque<Failure>& others) const {
  if (ledger.explains(*make_domain(subject.definition()), lead.failure.input, lead.family))
    return Outcome::kFailed;
  if (!ledger.is_worth_triage(lead.family, is_thorough ? kThoroughPatience : 1)) {
    if (ledger.knows(lead.family) || ledger.knows(Recurrence::kAfterEarlierCall))
      return Outcome::kFailed;
    noted({subject.name(), name_of(Outcome::kNotExercised),
           fmt::format("a seeming {} was passed over, as earlier ones led to no finding",
                       name_of(lead.family)),
           1});
    return Outcome::kNotExercised;
  }
  if (is_known_unsteady_fault(runner, lead, ledger)) return Outcome::kFailed;
  lead.seconds = kLeadsShare * (shrink_seconds - ledger.triage_seconds);
  if (ledger.knows(lead.family) && seconds_left(Stage::kSearching) <= 0) throw OutOfTime();
  if (ledger.knows(lead.family) && lead.seconds < kShortestLead) {
    noted({subject.name(), NoteKind::kUnstudied,
           fmt::format("--shrink-time ran out, so a further {} was not studied",
                       name_of(lead.family)),
           1});
    return Outcome::kFailed;
  }
  lead.dtypes = draw.dtypes;
  lead.earlier = [&](std::int64_t back) {
    return back > lead.failure.number ? std::nullopt
                                      : runner.draw(subject, draw, lead.failure.number - back);
  };
  if (!runner.is_on_cpu()) runner.prepare_spare();
  const Stopwatch clock;
  Conclusion conclusion = investigate(runner, subject, lead, shrink_budget,
                                      std::bind_front(&KnownFaults::covers, std::cref(ledger)));
  ledger.triage_seconds += clock.seconds();
  const bool is_flake = lead.is_amid_flakes && !conclusion.finding && !conclusion.is_late;
  if (!is_flake) return accept(runner, lead.family, std::move(conclusion), ledger, others);
  ledger.note_dead_end(lead.family);
  return Outcome::kFailed;
}

Outcome Study::accept(Runner& runner, Family family, Conclusion conclusion, KnownFaults& ledger,
                      std::deque<Failure>& others) const {
  if (conclusion.note) noted(*conclusion.note);
  const bool is_new = conclusion.finding && !ledger.covers(*conclusion.finding);
  if (conclusion.is_late) {
    if (is_new) found(std::move(*conclusion.finding));
    throw OutOfTime();
  }
  if (!is_new) ledger.note_dead_end(family);
  if (!conclusion.finding) {
    const bool is_platforms =
        conclusion.note && conclusion.note->kind == name_of(Outcome::kPlatformDifference);
    return is_platforms ? Outcome::kPlatformDifference : Outcome::kNotExercised;
  }
  ledger.add(*conclusion.finding);
  if (!is_new) return Outcome::kFailed;
  if (!blames_primitive(runner, *conclusion.finding)) found(std::move(*conclusion.finding));
  std::ranges::move(conclusion.others, std::back_inserter(others));
  return Outcome::kFailed;
}

bool Study::blames_primitive(Runner& runner, const Reproducer& finding) const {
  try {
    auto culprit = primitives != nullptr ? primitives->culprit_of(runner, finding) : std::nullopt;
    if (!culprit) return false;
    auto& [primitive, failure] = *culprit;
    const std::string name = primitive.subject.definition()["schema"]["name"];
    // Where the backend itself is under test, its fault is a finding, whichever operator led to it.
    if (primitive.subject.name() == name) {
      const std::scoped_lock lock(primitives->mutex);
      const Study study{primitive.subject, draw,    shrink_budget, shrink_seconds,
                        is_thorough,       nullptr, found,         noted};
      if (study.follow(runner, std::move(failure), primitive.ledger) != Outcome::kFailed)
        return false;
    }
    noted({subject.name(), "shared_primitive",
           fmt::format("fails on inputs that this backend's own {} gets wrong", name), 1});
    return true;
  } catch (const OutOfTime&) {
    return false;
  }
}

}  // namespace layoutfuzz
