#include "harness/triage/triage.h"

#include <algorithm>
#include <deque>

#include "generators/domain/earlier_calls.h"
#include "harness/process/deadline.h"

namespace layoutfuzz {
namespace {

constexpr int kThoroughPatience = 8;
// A fresh worker takes milliseconds on the CPU and seconds on a device, and a crash costs one.
constexpr double kCpuShrinkSeconds = 150;
constexpr double kDeviceShrinkSeconds = 600;
constexpr double kIsolationShare = 2.0 / 3;  // Of what is left, so that a second bug gets some too.
constexpr double kShortestIsolation = 1;
constexpr int kSteadyRuns = 8;
constexpr std::int64_t kCheapScreenings = 256;
constexpr std::int64_t kCpuFreshScreenings = 32;
constexpr std::int64_t kDeviceFreshScreenings = 4;

// Of the outcomes that triage gives to the families of one case.
Outcome graver(Outcome one, Outcome other) {
  return one == Outcome::kFailed || other == Outcome::kNotExercised ? one : other;
}

class Triage {
 public:
  Triage(CaseRunner& runner, const Subject& subject, KnownFaults& known,
         const TriageOptions& options)
      : runner_(runner), subject_(subject), known_(known), options_(options) {}

  // Throws OutOfTime.
  Outcome run(Failure failure) {
    const Outcome outcome = follow_families(std::move(failure));
    for (; !others_.empty(); others_.pop_front()) follow_families(others_.front());
    return outcome;
  }

 private:
  Outcome follow_families(Failure failure) {
    Outcome gravest = Outcome::kNotExercised;
    while (!failure.verdict.symptoms.empty()) {
      const Family family = leading_family(failure.verdict);
      gravest = graver(gravest, follow({failure, family, options_.shrink_budget}));
      std::erase_if(failure.verdict.symptoms,
                    [&](const Symptom& symptom) { return symptom.family() == family; });
    }
    return gravest;
  }

  Outcome follow(IsolationTask task) {
    const Family family = task.family;
    if (known_.explains(subject_, task.failure.input, family)) return Outcome::kFailed;
    if (!known_.is_worth_triage(family, options_.is_thorough ? kThoroughPatience : 1)) {
      if (known_.knows(family) || known_.knows(Recurrence::kAfterEarlierCall))
        return Outcome::kFailed;
      note(Incident::kPassedOver, name_of(family));
      return Outcome::kNotExercised;
    }
    if (is_known_unsteady_fault(task)) return Outcome::kFailed;
    task.seconds = kIsolationShare * (options_.shrink_seconds - known_.triage_seconds);
    if (known_.knows(family) && seconds_left(Stage::kSearching) <= 0) throw OutOfTime();
    if (known_.knows(family) && task.seconds < kShortestIsolation) {
      note(Incident::kNoTimeForTriage, name_of(family));
      return Outcome::kFailed;
    }
    task.allows_generic = options_.draw.allows_generic_kernels() && !known_.distrusts_generic;
    task.dtypes = options_.draw.dtypes;
    task.earlier = [this, number = task.failure.number](std::int64_t back) {
      return back > number ? std::nullopt : runner_.draw(subject_, options_.draw, number - back);
    };
    task.is_known = [this](const Reproducer& finding) { return known_.covers(subject_, finding); };
    if (!runner_.is_on_cpu()) task.is_shown_by_script = options_.is_shown_by_script;
    if (!runner_.is_on_cpu() && ends_worker(family)) runner_.prepare_spares(1);
    const Stopwatch clock;
    IsolationResult result = isolate(runner_, subject_, task);
    known_.triage_seconds += clock.seconds();
    known_.distrusts_generic = known_.distrusts_generic || result.is_only_generic;
    const bool is_flake = task.is_amid_flakes && !result.finding && !result.is_late;
    if (!is_flake) return accept(family, std::move(result));
    known_.note_dead_end(family);
    return Outcome::kFailed;
  }

  // A known fault that is flaky, or needs an earlier call, may strike any case. So only running the
  // case again tells it from a new fault, whose task then learns how to keep the two apart.
  bool is_known_unsteady_fault(IsolationTask& task) {
    const Json& input = task.failure.input;
    const auto fails = [&] {
      return runner_.check(subject_, input, false, runner_.timeout()).in_family(task.family) !=
             nullptr;
    };
    const auto screened = [&](Recurrence recurrence, bool is_costly) {
      const std::int64_t cheap = options_.is_thorough ? INT64_MAX : kCheapScreenings;
      const std::int64_t costly =
          runner_.is_on_cpu() ? kCpuFreshScreenings : kDeviceFreshScreenings;
      if (known_.note_screening(recurrence, is_costly ? costly : cheap))
        known_.note_dead_end(task.family);
      return true;
    };
    task.needs_fresh = known_.knows(Recurrence::kAfterEarlierCall);
    if (task.needs_fresh) {
      runner_.refresh();
      if (has_earlier_calls(input) || !fails())
        return screened(Recurrence::kAfterEarlierCall, true);
    }
    task.is_amid_flakes = known_.may_be_flake(subject_, input, task.family);
    const bool is_costly = ends_worker(task.family);
    for (int run = 0; task.is_amid_flakes && run < (is_costly ? 2 : kSteadyRuns); ++run) {
      if (!fails()) return screened(Recurrence::kFlaky, is_costly);
    }
    return false;
  }

  Outcome accept(Family family, IsolationResult result) {
    if (result.note) options_.noted(*result.note);
    const bool is_new = result.finding && !known_.covers(subject_, *result.finding);
    if (result.is_late) {
      if (is_new) options_.found(std::move(*result.finding));
      throw OutOfTime();
    }
    if (!is_new) known_.note_dead_end(family);
    if (!result.finding) {
      const bool is_platforms = result.note && result.note->kind == NoteKind::kPlatformDifference;
      return is_platforms ? Outcome::kPlatformDifference : Outcome::kNotExercised;
    }
    known_.add(*result.finding);
    if (!is_new) return Outcome::kFailed;
    if (!blames_primitive(*result.finding)) options_.found(std::move(*result.finding));
    std::ranges::move(result.others, std::back_inserter(others_));
    return Outcome::kFailed;
  }

  bool blames_primitive(const Reproducer& finding) {
    if (options_.primitives == nullptr) return false;
    try {
      auto culprit = options_.primitives->culprit_of(runner_, subject_, finding);
      if (!culprit) return false;
      Primitives::Primitive& primitive = culprit->primitive;
      // Where the backend itself is under test, its fault is a finding, whichever operator led to
      // it.
      if (options_.primitives->are_under_test()) {
        const std::scoped_lock lock(options_.primitives->mutex);
        TriageOptions options = options_;
        options.primitives = nullptr;
        if (triage(runner_, primitive.subject, std::move(culprit->failure), primitive.known,
                   options) != Outcome::kFailed)
          return false;
      }
      note(Incident::kSharedPrimitive, primitive.subject.name());
      return true;
    } catch (const OutOfTime&) {
      return false;
    }
  }

  void note(Incident incident, const std::string& detail) const {
    options_.noted(note_of(subject_.name(), incident, {detail}));
  }

  CaseRunner& runner_;
  const Subject& subject_;
  KnownFaults& known_;
  const TriageOptions& options_;
  std::deque<Failure> others_;  // Met on the way, and still to be followed.
};

}  // namespace

double default_shrink_seconds(const Settings& settings) {
  return settings.device == "cpu" ? kCpuShrinkSeconds : kDeviceShrinkSeconds;
}

std::optional<Outcome> triage(CaseRunner& runner, const Subject& subject, Failure failure,
                              KnownFaults& known, const TriageOptions& options) {
  try {
    return Triage(runner, subject, known, options).run(std::move(failure));
  } catch (const OutOfTime&) {
    return std::nullopt;
  }
}

}  // namespace layoutfuzz
