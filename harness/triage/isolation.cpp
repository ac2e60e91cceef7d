#include "harness/triage/isolation.h"

#include <algorithm>
#include <utility>

#include "generators/trigger/trigger.h"
#include "harness/process/deadline.h"
#include "harness/triage/vendor_route.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kConfirmations = 10;
constexpr int kFreshConfirmations = 3;
constexpr std::int64_t kFlakyFailures = 5;
constexpr std::int64_t kLeastFlakyRuns = 60;
constexpr std::int64_t kMostRuns = 10'000;  // As many as a reproducer may state.
constexpr int kRepeatsAmidFlakes = 20;
constexpr std::int64_t kExplainBudget = 200;
constexpr double kShrinkingShare = 0.6;  // Of a lead's time.
constexpr double kLongestSampling = 15;
constexpr double kShortestDeadline = 0.2;
// NVRTC alone has taken over 30 s on a busy machine.
constexpr double kSetupTimeouts = 6;
constexpr double kShortestSetupSeconds = 20;

std::unique_ptr<Domain> domain_for(const Subject& subject, const Lead& lead) {
  Json definition = subject.definition();
  for (const DType dtype : lead.dtypes) definition["only_dtypes"].push_back(name_of(dtype));
  return make_domain(definition);
}

using IsKnown = std::function<bool(const Reproducer&)>;

class Investigation {
 public:
  Investigation(Runner& runner, const Subject& subject, const Lead& lead, std::int64_t budget)
      : runner_(runner),
        subject_(subject),
        lead_(lead),
        budget_(budget),
        domain_(domain_for(subject, lead)),
        failure_(lead.failure),
        conditions_{.family = lead.family,
                    .timeout = runner.timeout(),
                    .needs_fresh = lead.needs_fresh || lead.failure.input.contains("before")} {
    if (lead.is_amid_flakes) conditions_.repeats = conditions_.is_costly() ? 3 : kRepeatsAmidFlakes;
  }

  Conclusion run(const IsKnown& is_known) {
    try {
      return conditions_.family == Kind::kTimeout ? pursue_hang(is_known) : pursue(is_known);
    } catch (const OutOfTime&) {
      if (is_in_doubt_) return {.is_late = true};
      if (finding_.op.empty()) shrink_and_explain();
      finding_.is_cut_short = true;
      finding_.is_minimal = false;
      return conclude();
    }
  }

 private:
  Conclusion pursue(const IsKnown& is_known) {
    if (conditions_.family == Kind::kCrash || conditions_.family == Kind::kError) trace_to_poison();
    // Nearly every failure is plain and repeatable, so shrink at once in the worker at hand.
    std::optional<Json> wavering;
    if (shows(failure_.input)) {
      wavering = shrink_and_explain();
      if (is_known_flake_) return {};
      if (!wavering && is_known && is_known(finding_)) return conclude();
      if (!wavering && confirm() && !finding_.is_flaky()) return conclude();
      if (!wavering) wavering = finding_.input;
    }
    if (!find_recipe(wavering))
      return dismiss("unconfirmed",
                     fmt::format("a seeming {} did not happen again in a fresh worker",
                                 name_of(lead_.family)));
    shrink_and_explain();
    if ((is_known && is_known(finding_) && conditions_.tries == 1) || confirm()) return conclude();
    budget_ = 0;  // Shrinking went astray, so the case stands as it was found.
    shrink_and_explain();
    return confirm()
               ? conclude()
               : dismiss("unconfirmed", fmt::format("a seeming {} could not be repeated at will",
                                                    name_of(lead_.family)));
  }

  Conclusion pursue_hang(const IsKnown& is_known) {
    const char* const slow = "a call outlasted --timeout, but a small or a second one does not";
    // It may have run before the target was known to take long to set up.
    if (runner_.launcher().setup_seconds() > 0 && !shows(failure_.input))
      return dismiss("slow", slow);
    shrink_and_explain();
    if (is_known && is_known(finding_)) return conclude();
    Verdict verdict = check_patiently(runner_, subject_, finding_.input);
    if (verdict.in_family(Family::kTimeout) == nullptr) return dismiss("slow", slow);
    finding_.verdict = std::move(verdict);
    return conclude();
  }

  Verdict check(const Json& input, bool full) {
    if (conditions_.needs_fresh) runner_.refresh();
    return runner_.check(subject_, input, full, runner_.timeout());
  }
  bool shows(const Json& input) {
    return check(input, false).in_family(conditions_.family) != nullptr;
  }
  double own_seconds_left() const { return lead_.seconds - clock_.seconds(); }

  Conclusion conclude() {
    const bool is_late = finding_.is_cut_short && seconds_left(Stage::kSearching) <= 0;
    return {std::move(finding_), std::nullopt, std::move(others_), is_late};
  }
  Conclusion dismiss(const char* kind, const std::string& reason) {
    return {std::nullopt, Note{subject_.name(), kind, reason, 1}, std::move(others_)};
  }

  // A crash or an error that milder poison turns into a wrong result is a stray read: poison was
  // used as an index.
  void trace_to_poison() {
    const std::vector<Json> forms = domain_->surroundings(failure_.input);
    if (forms.empty() || forms.back() == failure_.input) return;
    Verdict verdict = check(forms.back(), false);
    // Twice, since a wrong result may also be chance.
    if (verdict.in_family(Family::kWrongResult) == nullptr ||
        check(forms.back(), false).in_family(Family::kWrongResult) == nullptr)
      return;
    failure_ = {forms.back(), std::move(verdict)};
    also_.push_back(std::exchange(conditions_.family, Kind::kWrongValue));
  }

  // `wavering` is a smaller case that failed only sometimes, if one did.
  bool find_recipe(const std::optional<Json>& wavering) {
    is_in_doubt_ = true;
    finding_ = {};
    ReproFinder finder(runner_, subject_, conditions_.family,
                        std::min(kLongestSampling, own_seconds_left() / 4));
    std::optional<Reproduction> recipe = finder.find(failure_.input, lead_.earlier);
    if (!recipe) return false;
    is_in_doubt_ = false;
    if (wavering && recipe->conditions.tries == 1 && !lead_.is_amid_flakes) {
      // A race that a large case always loses, or a second fault. With the flaky one known, the
      // steady failure can be told from it.
      if (std::optional<Reproduction> flaky = finder.find_flaky(*wavering)) {
        others_.push_back(std::exchange(recipe, std::move(flaky))->failure);
      }
    }
    const int repeats = recipe->conditions.tries == 1 ? conditions_.repeats : 1;
    failure_ = std::move(recipe->failure);
    conditions_ = recipe->conditions;
    conditions_.repeats = repeats;
    return true;
  }

  // Waiting out the whole timeout at every step would take hours, so scale from a call that ends.
  double short_deadline() {
    const std::optional<Json> plain = domain_->plainest(failure_.input);
    if (!plain || seconds_left() <= 0) return kShortestDeadline;
    const double setup = runner_.launcher().setup_seconds();
    runner_.warm_up();
    const Stopwatch clock;
    const bool ends = runner_.check(subject_, *plain, false, conditions_.timeout / 2 + setup)
                          .in_family(Family::kTimeout) == nullptr;
    return std::min(conditions_.timeout,
                    std::max(kShortestDeadline, ends ? 5 * clock.seconds() : 0));
  }

  // Returns a case that failed on the way and does not fail again, if there is one: the trigger
  // then names what happened to pass.
  std::optional<Json> shrink_and_explain() {
    ReproOptions conditions = conditions_;
    if (conditions.family == Kind::kTimeout) conditions.timeout = short_deadline();
    CaseProbe probe(runner_, subject_, conditions);
    probe.assume_failing(failure_);
    const std::int64_t calls_at_start = runner_.candidate_calls();
    probe.allow(budget_,
                std::min(kShrinkingShare * own_seconds_left(), seconds_left(Stage::kSearching)));
    const Json minimal = domain_->shrink(failure_.input, probe);
    if (conditions.family == Kind::kCrash && probe.last_mild())
      others_.push_back(*probe.last_mild());
    finding_ = {.op = subject_.name(),
                .kind = conditions_.family,
                .settings = runner_.settings(),
                .definition = subject_.definition(),
                .shrink_calls = runner_.candidate_calls() - calls_at_start,
                .is_minimal = !probe.exhausted(),
                .is_cut_short = probe.is_out_of_time()};
    probe.allow(kExplainBudget, std::min(own_seconds_left(), seconds_left(Stage::kExplaining)));
    const Diagnosis diagnosis = domain_->explain(minimal, probe);
    finding_.is_cut_short = finding_.is_cut_short || probe.is_out_of_time();
    finding_.is_minimal = finding_.is_minimal && !finding_.is_cut_short;
    finding_.trigger = diagnosis.trigger;
    finding_.input = diagnosis.minimal;
    finding_.size = domain_->size(finding_.input);
    // It stands until the finding is confirmed, which the deadline may prevent.
    const Verdict seen = probe.verdict_on(finding_.input).value_or(failure_.verdict);
    if (seen.in_family(conditions_.family) != nullptr)
      finding_.verdict.add(*seen.in_family(conditions_.family));
    std::ranges::move(probe.others(), std::back_inserter(others_));
    is_known_flake_ = probe.saw_waning();
    finding_.also = also_;
    if (!finding_.is_cut_short && conditions_.family == Kind::kWrongValue) sharpen();
    if (!finding_.is_cut_short) attribute_companions(diagnosis.undone);
    finding_.explain_calls = runner_.candidate_calls() - calls_at_start - finding_.shrink_calls;
    return finding_.is_cut_short ? std::nullopt : first_to_waver(probe.failed());
  }

  std::optional<Json> first_to_waver(const std::deque<Json>& failed) {
    if (conditions_.is_costly() || conditions_.needs_fresh || conditions_.tries > 1 ||
        conditions_.repeats > 1)
      return std::nullopt;
    for (auto input = failed.rbegin(); input != failed.rend() && own_seconds_left() > 0; ++input) {
      if (!shows(*input)) return *input;
    }
    return std::nullopt;
  }

  // A glance shows an index out of range, and a write that NaN poison absorbed, as in x *= 2.
  bool may_say_more(const Verdict& glance, const Symptom& best) const {
    const Symptom* seen = glance.in_family(Family::kWrongResult);
    const bool adds_write = glance.in_family(Family::kStrayWrite) != nullptr &&
                            finding_.verdict.in_family(Family::kStrayWrite) == nullptr;
    return seen != nullptr && (seen->kind < best.kind || adds_write);
  }

  // Which kind of wrong result shows depends on the poison; keep the one that says the most.
  void sharpen() {
    std::vector<Json> forms = domain_->surroundings(finding_.input);
    forms.push_back(finding_.input);
    if (!also_.empty()) forms.erase(forms.begin(), forms.end() - 1);  // Other poison would crash.
    std::optional<Kind> best;
    for (const Json& form : forms) {
      if (best && !may_say_more(check(form, false), *finding_.symptom())) continue;
      Verdict verdict = check(form, true);
      const Symptom* symptom = verdict.in_family(Family::kWrongResult);
      if (symptom == nullptr || (best && symptom->kind > *best)) continue;
      best = finding_.kind = symptom->kind;
      finding_.input = form;
      finding_.verdict = std::move(verdict);
    }
  }

  // Another symptom of the minimal case is the same bug if it goes away with the trigger.
  void attribute_companions(const Json& undone) {
    const Verdict& verdict = finding_.verdict;
    if (verdict.symptoms.size() < 2) return;
    const Verdict without = undone.is_null() ? Verdict() : check(undone, false);
    for (const Symptom& symptom : verdict.symptoms) {
      if (family_of(symptom.kind) == conditions_.family) continue;
      if (without.in_family(symptom.kind) != nullptr) {
        others_.push_back({undone, without});
      } else {
        finding_.also.push_back(std::max(symptom.kind, finding_.kind));
        finding_.kind = std::min(symptom.kind, finding_.kind);
      }
    }
  }

  bool is_confirmed(std::int64_t runs, std::int64_t failures) const {
    if (failures > 0 && (own_seconds_left() <= 0 || seconds_left(Stage::kExplaining) <= 0))
      return true;
    if (conditions_.tries > 1) {
      return runs >= std::min(kMostRuns, std::max(kLeastFlakyRuns, 2 * conditions_.tries)) ||
             (failures >= kFlakyFailures && (runs >= kLeastFlakyRuns || conditions_.is_costly()));
    }
    if (conditions_.is_costly() && !runner_.is_on_cpu()) return runs >= 1;
    return runs >= (conditions_.needs_fresh || conditions_.is_costly() ? kFreshConfirmations
                                                                       : kConfirmations);
  }

  bool confirm() {
    runner_.refresh();
    std::int64_t runs = 0;
    std::int64_t failures = 0;
    const Family family = family_of(finding_.kind);
    while (!is_confirmed(runs, failures)) {
      if (conditions_.needs_fresh) runner_.refresh();
      const TrialRequest request{failures == 0, family_bit(family),
                                 std::min(conditions_.tries, kMostRuns - runs), kLongestSampling};
      Trial trial = runner_.attempt(subject_, finding_.input, request, runner_.timeout());
      runs += trial.tries;
      const Symptom* symptom = trial.verdict.in_family(family);
      if (symptom == nullptr && conditions_.tries > 1 && own_seconds_left() <= 0) break;
      if (symptom == nullptr || failures++ > 0) continue;
      finding_.kind = symptom->kind;
      finding_.verdict = std::move(trial.verdict);
    }
    finding_.runs = runs;
    finding_.failures = failures;
    return failures > 0;
  }

  Runner& runner_;
  const Subject& subject_;
  const Lead& lead_;
  std::int64_t budget_;
  std::unique_ptr<Domain> domain_;
  Failure failure_;
  ReproOptions conditions_;
  Stopwatch clock_;
  Reproducer finding_;
  std::vector<Kind> also_;
  std::vector<Failure> others_;
  bool is_in_doubt_ = false;     // It did not fail again, and nobody knows yet why.
  bool is_known_flake_ = false;  // It only seemed steady, as a race does on a large case.
};

// A bad address may fault or merely hit the wrong element. Where shrinking a crash met such a
// result in the same kind of layout, they are one bug, and the milder form says more about it.
std::optional<Conclusion> milder_form(Runner& runner, const Subject& subject, const Lead& first,
                                      const Conclusion& crash, std::int64_t budget,
                                      const Stopwatch& clock) {
  const std::unique_ptr<Domain> domain = make_domain(subject.definition());
  const Reproducer& fatal = *crash.finding;
  // Only how far the address strays decides between the two.
  const Trigger of_layout = layout_conditions(Trigger::parse(fatal.trigger));
  const auto is_alike = [&](const Reproducer& mild) {
    return mild.trigger == fatal.trigger ||
           (!of_layout.empty() && !layout_conditions(Trigger::parse(mild.trigger)).empty() &&
            domain->may_meet(fatal.input, mild.trigger));
  };
  for (const Failure& other : crash.others) {
    const Family family = leading_family(other.verdict);
    if ((family != Kind::kWrongValue && family != Kind::kStrayWrite) ||
        !domain->may_meet(other.input,
                          of_layout.empty() ? fatal.trigger : format_trigger(of_layout)))
      continue;
    const Lead lead{.failure = other,
                    .family = family,
                    .dtypes = first.dtypes,
                    .seconds = first.seconds - clock.seconds()};
    Conclusion milder = Investigation(runner, subject, lead, budget).run({});
    if (!milder.finding || milder.finding->is_cut_short || !is_alike(*milder.finding)) continue;
    if (std::ranges::count(milder.finding->also, Kind::kCrash) == 0)
      milder.finding->also.push_back(Kind::kCrash);
    return milder;
  }
  return std::nullopt;
}

}  // namespace

Verdict check_patiently(Runner& runner, const Subject& subject, const Json& input) {
  const double timeout = runner.settings().timeout;
  runner.refresh();
  runner.warm_up();
  const Stopwatch clock;
  Verdict first = runner.check(subject, input, false,
                               std::max(kSetupTimeouts * timeout, kShortestSetupSeconds));
  const double seconds = clock.seconds();
  if (first.in_family(Family::kTimeout) != nullptr || seconds <= timeout) return first;
  Verdict second = runner.check(subject, input, false, timeout);
  if (second.in_family(Family::kTimeout) == nullptr) runner.launcher().allow_for_setup(2 * seconds);
  return second;
}

Conclusion investigate(Runner& runner, const Subject& subject, const Lead& lead,
                       std::int64_t budget, const IsKnown& is_known) {
  const Stopwatch clock;
  Conclusion conclusion = Investigation(runner, subject, lead, budget).run(is_known);
  if (conclusion.finding && conclusion.finding->kind == Kind::kCrash &&
      !conclusion.finding->is_cut_short) {
    if (auto milder = milder_form(runner, subject, lead, conclusion, budget, clock))
      conclusion = std::move(*milder);
  }
  return ask_native_route(runner.launcher(), subject, std::move(conclusion));
}

Kind leading_family(const Verdict& verdict) {
  return verdict.in_family(Family::kWrongResult) != nullptr ? Kind::kWrongValue
                                                         : family_of(verdict.symptoms.at(0).kind);
}

}  // namespace layoutfuzz
