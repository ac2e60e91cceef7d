#include "harness/triage/isolation.h"

#include <algorithm>
#include <utility>

#include "generators/domain/earlier_calls.h"
#include "harness/process/deadline.h"
#include "harness/triage/confirmation.h"
#include "harness/triage/minimisation.h"
#include "harness/triage/relation.h"
#include "harness/triage/vendor_route.h"

namespace layoutfuzz {
namespace {

constexpr int kRepeatsAmidFlakes = 20;
constexpr int kCostlyRepeatsAmidFlakes = 3;
// A call is taken to hang, and not just to be slow, if it outlasts a probe's timeout on at most
// kFewElements, or --timeout on at most kManyElements.
constexpr std::int64_t kFewElements = 64;
constexpr std::int64_t kManyElements = 4096;

class Isolator {
 public:
  Isolator(CaseRunner& runner, const Subject& subject, const IsolationTask& task)
      : runner_(runner),
        subject_(subject),
        task_(task),
        domain_(subject.domain().with_dtypes(task.dtypes)),
        time_{task.seconds},
        repro_{task.failure,
               {.family = task.family,
                .timeout = runner.timeout(),
                .needs_fresh = task.needs_fresh || has_earlier_calls(task.failure.input)}} {
    if (task.is_amid_flakes)
      repro_.options.repeats =
          ends_worker(task.family) ? kCostlyRepeatsAmidFlakes : kRepeatsAmidFlakes;
  }

  IsolationResult run() && {
    try {
      return task_.family == Family::kTimeout ? isolate_hang() : isolate_failure();
    } catch (const OutOfTime&) {
      if (is_in_doubt_) return {.is_late = true};
      // No real kernel has run what a generic one has shrunk.
      if (std::exchange(is_shrunk_generically_, false)) latest_.reset();
      repro_.options.is_generic = false;
      if (!latest_) minimise_within(task_.shrink_budget);
      if (may_only_be_slow()) return {.is_late = true};
      finding().is_cut_short = true;
      finding().is_minimal = false;
      return conclude();
    }
  }

 private:
  IsolationResult isolate_failure() {
    if (task_.family == Family::kCrash || task_.family == Family::kError) trace_to_poison();
    // Nearly every failure is plain and repeatable, so shrink at once in the worker at hand.
    std::optional<Json> wavering;
    if (fails(repro_.failure.input, repro_.options.family)) {
      is_in_doubt_ = false;
      if (task_.allows_generic && is_isolated_generically()) return conclude();
      const Minimised& first = minimise_within(task_.shrink_budget);
      if (first.only_seemed_steady) return {};
      if (is_settled(first)) return conclude();
      wavering = first.wavering.value_or(finding().input);
    } else if (task_.allows_generic && fails_generically() &&
               !fails(repro_.failure.input, repro_.options.family)) {
      return dismiss_as_generic();
    }
    if (!find_reproduction(wavering)) return dismiss(Incident::kNotInFreshWorker);
    minimise_within(task_.shrink_budget);
    if ((is_known() && repro_.options.tries == 1) || is_confirmed()) return conclude();
    minimise_within(0);  // Shrinking went astray, so the case stands as it was found.
    return is_confirmed() ? conclude() : dismiss(Incident::kNotRepeatable);
  }

  bool fails_generically() {
    repro_.options.is_generic = true;
    const bool has_failed = fails(repro_.failure.input, repro_.options.family);
    repro_.options.is_generic = false;
    return has_failed;
  }

  // A real kernel is compiled anew at most steps. False unless it confirms the outcome.
  bool is_isolated_generically() {
    if (!fails_generically()) return false;
    is_shrunk_generically_ = repro_.options.is_generic = true;
    const Minimised& done = minimise_within(task_.shrink_budget);
    repro_.options.is_generic = false;
    if (!done.only_seemed_steady && is_settled(done)) return true;
    is_shrunk_generically_ = false;
    latest_.reset();
    return false;
  }

  IsolationResult dismiss_as_generic() {
    IsolationResult result = dismiss(Incident::kOnlyGeneric);
    result.is_only_generic = true;
    return result;
  }

  IsolationResult isolate_hang() {
    if (task_.allows_generic && !fails(repro_.failure.input, Family::kTimeout))
      return dismiss_as_generic();
    is_in_doubt_ = false;
    // It may have run before the target was known to take long to set up.
    if (runner_.setup_seconds() > 0 && !fails(repro_.failure.input, Family::kTimeout))
      return dismiss(Incident::kSlowOnce);
    minimise_within(task_.shrink_budget);
    if (is_known()) return conclude();
    Verdict verdict = check_patiently(runner_, subject_, finding().input);
    if (verdict.in_family(Family::kTimeout) == nullptr) return dismiss(Incident::kSlowOnce);
    finding().verdict = std::move(verdict);
    return conclude();
  }

  Reproducer& finding() { return latest_.value().finding; }
  bool is_known() { return task_.is_known && task_.is_known(finding()); }
  bool is_settled(const Minimised& done) {
    return !done.wavering && (is_known() || (is_confirmed() && !finding().is_flaky()));
  }
  bool is_confirmed() {
    const ReproOptions& options = repro_.options;
    const bool is_plain =
        options.tries == 1 && !options.needs_fresh && !ends_worker(options.family);
    if (is_plain && task_.is_shown_by_script &&
        confirm(runner_, subject_, options, time_, finding())) {
      is_shrunk_generically_ = false;
      if (!finding().is_flaky() && task_.is_shown_by_script(finding())) return true;
    }
    runner_.refresh();
    return confirm(runner_, subject_, options, time_, finding());
  }
  Verdict check(const Json& input) {
    return check_as(runner_, subject_, input, repro_.options, false);
  }
  bool fails(const Json& input, Family family) { return check(input).in_family(family) != nullptr; }

  const Minimised& minimise_within(std::int64_t budget) {
    Minimised& done =
        latest_.emplace(minimise(runner_, {subject_, *domain_, repro_, also_, budget, time_}));
    std::ranges::move(done.others, std::back_inserter(others_));
    if (done.is_late) throw OutOfTime();
    return done;
  }

  // Until a patient look has confirmed it, only a small case shows that a call hangs.
  bool may_only_be_slow() {
    return task_.family == Family::kTimeout && finding().size > kFewElements &&
           domain_->size(task_.failure.input) > kManyElements;
  }

  IsolationResult conclude() {
    const bool is_late = finding().is_cut_short && seconds_left(Stage::kSearching) <= 0;
    return {std::move(finding()), std::nullopt, std::move(others_), is_late};
  }
  IsolationResult dismiss(Incident why) {
    return {std::nullopt, note_of(subject_.name(), why, {name_of(task_.family)}),
            std::move(others_)};
  }

  // A crash or an error that milder poison turns into a wrong result is a stray read: poison was
  // used as an index.
  void trace_to_poison() {
    const std::vector<Json> forms = domain_->surroundings(repro_.failure.input);
    if (forms.empty() || forms.back() == repro_.failure.input) return;
    Verdict verdict = check(forms.back());
    // Twice, since a wrong result may also be chance.
    if (verdict.in_family(Family::kWrongResult) == nullptr ||
        !fails(forms.back(), Family::kWrongResult))
      return;
    repro_.failure = {forms.back(), std::move(verdict)};
    also_.push_back(plainest_kind(std::exchange(repro_.options.family, Family::kWrongResult)));
  }

  // `wavering` is a smaller case that failed only sometimes, if one did.
  bool find_reproduction(const std::optional<Json>& wavering) {
    is_in_doubt_ = true;
    latest_.reset();
    ReproFinder finder(runner_, subject_, repro_.options.family,
                       std::min(kLongestSampling, time_.left() / 4));
    std::optional<Reproduction> found = finder.find(repro_.failure.input, task_.earlier);
    if (!found) return false;
    is_in_doubt_ = false;
    if (wavering && found->options.tries == 1 && !task_.is_amid_flakes) {
      // A race that a large case always loses, or a second fault. With the flaky one known, the
      // steady failure can be told from it.
      if (std::optional<Reproduction> flaky = finder.find_flaky(*wavering))
        others_.push_back(std::exchange(*found, std::move(*flaky)).failure);
    }
    if (found->options.tries == 1) found->options.repeats = repro_.options.repeats;
    repro_ = std::move(*found);
    return true;
  }

  CaseRunner& runner_;
  const Subject& subject_;
  const IsolationTask& task_;
  std::unique_ptr<Domain> domain_;
  TimeLimit time_;
  Reproduction repro_;
  std::optional<Minimised> latest_;
  std::vector<Kind> also_;
  std::vector<Failure> others_;
  // It did not fail again and nobody knows yet why, or no real kernel is known to have failed.
  bool is_in_doubt_ = task_.allows_generic;
  bool is_shrunk_generically_ = false;
};

// A bad address may fault or merely hit the wrong element. Where shrinking a crash met such a
// result in the same kind of layout, they are one bug, and the milder form says more about it.
std::optional<IsolationResult> milder_form(CaseRunner& runner, const Subject& subject,
                                           const IsolationTask& first, const Reproducer& fatal,
                                           const std::vector<Failure>& others,
                                           const TimeLimit& time) {
  // Only how far the address strays decides between the two.
  const Trigger of_layout = layout_conditions(fatal.trigger);
  for (const Failure& other : others) {
    const Family family = leading_family(other.verdict);
    if ((family != Family::kWrongResult && family != Family::kStrayWrite) ||
        !subject.domain().may_meet(other.input, of_layout.empty() ? fatal.trigger : of_layout))
      continue;
    const IsolationTask task{.failure = other,
                             .family = family,
                             .shrink_budget = first.shrink_budget,
                             .dtypes = first.dtypes,
                             .seconds = time.left(),
                             .allows_generic = first.allows_generic};
    IsolationResult milder = Isolator(runner, subject, task).run();
    if (!milder.finding || milder.finding->is_cut_short ||
        !accounts_for(Fault::of(*milder.finding), Fault::of(fatal), subject, kMilderForm))
      continue;
    if (std::ranges::count(milder.finding->also, Kind::kCrash) == 0)
      milder.finding->also.push_back(Kind::kCrash);
    return milder;
  }
  return std::nullopt;
}

}  // namespace

IsolationResult isolate(CaseRunner& runner, const Subject& subject, const IsolationTask& task) {
  const TimeLimit time{task.seconds};
  IsolationResult result = Isolator(runner, subject, task).run();
  if (result.finding && result.finding->kind == Kind::kCrash && !result.finding->is_cut_short) {
    if (auto milder = milder_form(runner, subject, task, *result.finding, result.others, time))
      result = std::move(*milder);
  }
  return ask_vendor_route(runner, subject, std::move(result));
}

Family leading_family(const Verdict& verdict) {
  return verdict.in_family(Family::kWrongResult) != nullptr ? Family::kWrongResult
                                                            : verdict.symptoms.at(0).family();
}

}  // namespace layoutfuzz
