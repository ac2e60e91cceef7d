#include "harness/supervisor/investigation.h"

#include <algorithm>
#include <utility>

#include "generators/shrink/trigger.h"
#include "generators/text.h"
#include "harness/supervisor/native_route.h"
#include "harness/supervisor/stopwatch.h"

namespace layoutfuzz {
namespace {

constexpr int kFlakyTries = 30;
constexpr int kConfirmations = 10;
constexpr int kFreshConfirmations = 3;
constexpr std::int64_t kExplainBudget = 200;
constexpr double kShortestDeadline = 0.2;

// Enough to miss a flaky failure only once in a hundred times or so.
int tries_for(std::int64_t failures, std::int64_t runs) {
  return static_cast<int>(std::min<std::int64_t>(kFlakyTries, 5 * runs / failures));
}

std::unique_ptr<Domain> domain_for(const Subject& subject, const Lead& lead) {
  Json definition = subject.definition;
  for (const DType dtype : lead.dtypes) definition["only_dtypes"].push_back(name_of(dtype));
  return make_domain(definition);
}

class Investigation {
 public:
  Investigation(Runner& runner, const Subject& subject, const Lead& lead, std::int64_t budget)
      : runner_(runner),
        subject_(subject),
        lead_(lead),
        budget_(budget),
        domain_(domain_for(subject, lead)),
        input_(lead.failure.input),
        conditions_{.family = lead.family, .timeout = runner.settings().timeout} {}

  Conclusion run(const std::function<bool(const Reproducer&)>& is_known) {
    conditions_.needs_fresh = input_.contains("before");
    if (conditions_.family == Kind::kCrash || conditions_.family == Kind::kError) trace_to_poison();
    // Nearly every failure is plain and repeatable, so shrink at once in the worker at hand.
    if (conditions_.family == Kind::kTimeout || shows(input_)) {
      shrink_and_explain();
      if (is_known && is_known(finding_)) return conclude();
      if (confirm()) return conclude_confirmed();
      if (conditions_.family == Kind::kTimeout)
        return dismiss("slow", "a call outlasted --timeout, but a small one returns in time");
    }
    if (!find_conditions())
      return dismiss("unconfirmed", concat("a seeming ", name_of(lead_.family),
                                           " did not happen again in a fresh worker"));
    shrink_and_explain();
    if (confirm()) return conclude_confirmed();
    budget_ = 0;  // Shrinking went astray, so the case stands as it was found.
    shrink_and_explain();
    return confirm() ? conclude()
                     : dismiss("unconfirmed", concat("a seeming ", name_of(lead_.family),
                                                     " could not be repeated at will"));
  }

 private:
  Verdict check(const Json& input, bool full) {
    if (conditions_.needs_fresh) runner_.refresh();
    return runner_.check(subject_, input, full, runner_.settings().timeout);
  }
  bool shows(const Json& input) {
    return check(input, false).in_family(conditions_.family) != nullptr;
  }

  Conclusion conclude() { return {std::move(finding_), std::nullopt, std::move(others_)}; }
  Conclusion dismiss(const char* kind, const std::string& reason) {
    return {std::nullopt, Note{subject_.name, kind, reason, 1}, std::move(others_)};
  }

  Conclusion conclude_confirmed() {
    if (conditions_.tries > 1 || finding_.failures == finding_.runs) return conclude();
    // It proved flaky, but every edit was tried only once: the trigger names what happened to pass.
    const Reproducer first = finding_;
    conditions_.tries = tries_for(first.failures, first.runs);
    input_ = first.input;
    shrink_and_explain();
    if (!confirm()) finding_ = first;
    return conclude();
  }

  // A crash or an error that milder poison turns into a wrong result is a stray read: poison was
  // used as an index.
  void trace_to_poison() {
    const std::vector<Json> forms = domain_->surroundings(input_);
    if (forms.empty() || forms.back() == input_) return;
    if (check(forms.back(), false).in_family(Kind::kWrongValue) == nullptr) return;
    input_ = forms.back();
    also_.push_back(std::exchange(conditions_.family, Kind::kWrongValue));
  }

  // Tries ever more costly ways to see the failure in a fresh worker: alone, repeated, after the
  // calls that came before it.
  bool find_conditions() {
    runner_.refresh();
    conditions_.needs_fresh = true;
    if (shows(input_)) return true;
    conditions_.needs_fresh = false;
    int failures = 0;
    for (int turn = 0; turn < kFlakyTries; ++turn) failures += shows(input_) ? 1 : 0;
    conditions_.tries = failures == 0 ? 1 : tries_for(failures, kFlakyTries);
    if (failures > 0) return true;
    conditions_.needs_fresh = true;
    Json before = Json::array();
    for (const std::int64_t reach : {8, 64, 512, 4096}) {
      const std::size_t had = before.size();
      for (auto back = std::ssize(before) + 1; lead_.earlier && back <= reach; ++back) {
        std::optional<Json> earlier = lead_.earlier(back);
        if (earlier) before.insert(before.begin(), std::move(*earlier));
      }
      if (before.size() == had) return false;
      input_["before"] = before;
      if (shows(input_)) return true;
    }
    return false;
  }

  // Waiting out the whole timeout at every step would take hours, so scale from a call that ends.
  double short_deadline() {
    const Stopwatch clock;
    const std::optional<Json> plain = domain_->plainest(input_);
    const bool ends =
        plain &&
        runner_.check(subject_, *plain, false, conditions_.timeout / 4).in_family(Kind::kTimeout) ==
            nullptr;
    return std::min(conditions_.timeout,
                    std::max(kShortestDeadline, ends ? 5 * clock.seconds() : 0));
  }

  void shrink_and_explain() {
    Conditions conditions = conditions_;
    if (conditions.family == Kind::kTimeout) conditions.timeout = short_deadline();
    CaseProbe probe(runner_, subject_, conditions, budget_);
    probe.assume_failing(input_);
    const std::int64_t calls_at_start = runner_.candidate_calls();
    const Json minimal = domain_->shrink(input_, probe);
    if (conditions.family == Kind::kCrash && probe.last_mild())
      others_.push_back(*probe.last_mild());
    finding_ = {.op = subject_.name,
                .kind = conditions_.family,
                .settings = runner_.settings(),
                .definition = subject_.definition,
                .shrink_calls = runner_.candidate_calls() - calls_at_start,
                .is_minimal = !probe.exhausted()};
    probe.extend_budget(kExplainBudget);
    const Diagnosis diagnosis = domain_->explain(minimal, probe);
    finding_.trigger = diagnosis.trigger;
    finding_.input = diagnosis.minimal;
    if (conditions_.family == Kind::kWrongValue) sharpen();
    attribute_companions(diagnosis.undone);
    finding_.size = domain_->size(finding_.input);
    finding_.explain_calls = runner_.candidate_calls() - calls_at_start - finding_.shrink_calls;
    std::ranges::move(probe.others(), std::back_inserter(others_));
  }

  // A glance shows an index out of range, and a write that NaN poison absorbed, as in x *= 2.
  bool may_say_more(const Verdict& glance, const Symptom& best) const {
    const Symptom* seen = glance.in_family(Kind::kWrongValue);
    const bool adds_write = glance.in_family(Kind::kStrayWrite) != nullptr &&
                            finding_.verdict.in_family(Kind::kStrayWrite) == nullptr;
    return seen != nullptr && (seen->kind < best.kind || adds_write);
  }

  // Which kind of wrong result shows depends on the poison; keep the one that says the most.
  void sharpen() {
    std::vector<Json> forms = domain_->surroundings(finding_.input);
    forms.push_back(finding_.input);
    if (!also_.empty()) forms.erase(forms.begin(), forms.end() - 1);  // Other poison would crash.
    finding_.verdict = {};
    for (const Json& form : forms) {
      const Symptom* best = finding_.symptom();
      if (best != nullptr && !may_say_more(check(form, false), *best)) continue;
      Verdict verdict = check(form, true);
      const Symptom* symptom = verdict.in_family(Kind::kWrongValue);
      if (symptom == nullptr || (best != nullptr && symptom->kind > best->kind)) continue;
      finding_.kind = symptom->kind;
      finding_.input = form;
      finding_.verdict = std::move(verdict);
    }
  }

  // Another symptom of the minimal case is the same bug if it goes away with the trigger.
  void attribute_companions(const Json& undone) {
    finding_.also = also_;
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

  bool confirm() {
    const bool is_costly =
        conditions_.family == Kind::kTimeout || conditions_.family == Kind::kCrash;
    runner_.refresh();
    finding_.runs = finding_.failures = 0;
    const auto wanted = [&] {
      const bool is_flaky =
          conditions_.tries > 1 || (finding_.failures > 0 && finding_.failures < finding_.runs);
      // Chance, not the worker's past, explains a failure that comes and goes in fresh ones.
      if (is_flaky) conditions_.needs_fresh = finding_.input.contains("before");
      if (is_flaky) return 2 * kFlakyTries;
      return is_costly ? 1 : conditions_.needs_fresh ? kFreshConfirmations : kConfirmations;
    };
    for (; finding_.runs < wanted(); ++finding_.runs) {
      Verdict verdict = check(finding_.input, finding_.failures == 0);
      const Symptom* symptom = verdict.in_family(family_of(finding_.kind));
      if (symptom == nullptr) continue;
      if (finding_.failures++ > 0) continue;
      finding_.kind = symptom->kind;
      finding_.verdict = std::move(verdict);
    }
    return finding_.failures > 0;
  }

  Runner& runner_;
  const Subject& subject_;
  const Lead& lead_;
  std::int64_t budget_;
  std::unique_ptr<Domain> domain_;
  Json input_;
  Conditions conditions_;
  Reproducer finding_;
  std::vector<Kind> also_;
  std::vector<Failure> others_;
};

// A bad address may fault or merely hit the wrong element. Where shrinking a crash met such a
// result in the same kind of layout, they are one bug, and the milder form says more about it.
std::optional<Conclusion> milder_form(Runner& runner, const Subject& subject, const Lead& first,
                                      const Conclusion& crash, std::int64_t budget) {
  const std::unique_ptr<Domain> domain = make_domain(subject.definition);
  const Reproducer& fatal = *crash.finding;
  // Only how far the address strays decides between the two.
  const Trigger of_layout = layout_conditions(parse_trigger(fatal.trigger));
  const auto is_alike = [&](const Reproducer& mild) {
    return mild.trigger == fatal.trigger ||
           (!of_layout.empty() && !layout_conditions(parse_trigger(mild.trigger)).empty() &&
            domain->may_meet(fatal.input, mild.trigger));
  };
  for (const Failure& other : crash.others) {
    const Kind family = leading_family(other.verdict);
    if ((family != Kind::kWrongValue && family != Kind::kStrayWrite) ||
        !domain->may_meet(other.input,
                          of_layout.empty() ? fatal.trigger : format_trigger(of_layout)))
      continue;
    const Lead lead{.failure = other, .family = family, .dtypes = first.dtypes};
    Conclusion milder = Investigation(runner, subject, lead, budget).run({});
    if (!milder.finding || !is_alike(*milder.finding)) continue;
    if (std::ranges::count(milder.finding->also, Kind::kCrash) == 0)
      milder.finding->also.push_back(Kind::kCrash);
    return milder;
  }
  return std::nullopt;
}

}  // namespace

Conclusion investigate(Runner& runner, const Subject& subject, const Lead& lead,
                       std::int64_t budget,
                       const std::function<bool(const Reproducer&)>& is_known) {
  Conclusion conclusion = Investigation(runner, subject, lead, budget).run(is_known);
  if (conclusion.finding && conclusion.finding->kind == Kind::kCrash) {
    if (std::optional<Conclusion> milder = milder_form(runner, subject, lead, conclusion, budget))
      conclusion = std::move(*milder);
  }
  return ask_native_route(runner.launcher(), subject, std::move(conclusion));
}

Kind leading_family(const Verdict& verdict) {
  return verdict.in_family(Kind::kWrongValue) != nullptr ? Kind::kWrongValue
                                                         : family_of(verdict.symptoms.at(0).kind);
}

}  // namespace layoutfuzz
