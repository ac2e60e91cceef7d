#include "harness/triage/minimisation.h"

#include <algorithm>

#include "harness/process/deadline.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kExplainBudget = 200;
constexpr double kShrinkingShare = 0.6;  // Of the time that is left.
constexpr double kShortestHangTimeout = 0.2;

class Minimiser {
 public:
  Minimiser(CaseRunner& runner, const MinimisationTask& task)
      : runner_(runner),
        task_(task),
        failure_(task.reproduction.failure),
        options_(task.reproduction.options) {}

  Minimised run() && {
    ReproOptions options = options_;
    if (options.family == Family::kTimeout) options.timeout = hang_timeout();
    options.has_one_queue = crashes_with_one_queue();
    CaseProbe probe(runner_, task_.subject, options);
    probe.assume_failing(failure_);
    const Json minimal = shrink(probe);
    const std::int64_t calls_before = runner_.candidate_calls();
    const Json undone = explain(minimal, probe);
    if (!finding_.is_cut_short) refine(undone);
    finding_.explain_calls = runner_.candidate_calls() - calls_before;
    if (!finding_.is_cut_short && !result_.is_late) find_wavering(probe.failed());
    return std::move(result_);
  }

 private:
  Verdict check(const Json& input, bool full) {
    return check_as(runner_, task_.subject, input, options_, full);
  }

  // Waiting out the whole timeout at every step would take hours, so scale from a call that ends.
  double hang_timeout() {
    const std::optional<Json> plain = task_.domain.plainest(failure_.input);
    if (!plain || seconds_left() <= 0) return kShortestHangTimeout;
    const double timeout = options_.timeout / 2 + runner_.setup_seconds();
    runner_.warm_up();
    const Stopwatch clock;
    const bool ends =
        runner_.check(task_.subject, *plain, false, timeout).in_family(Family::kTimeout) == nullptr;
    return std::min(options_.timeout,
                    std::max(kShortestHangTimeout, ends ? 5 * clock.seconds() : 0));
  }

  // Each probe that crashes costs a CUDA context, and the driver makes those one at a time. A race
  // between streams may need its own queues.
  bool crashes_with_one_queue() const {
    if (options_.family != Family::kCrash || options_.tries > 1 || task_.budget == 0 ||
        !runner_.settings().device.starts_with("cuda"))
      return false;
    ReproOptions options = options_;
    options.has_one_queue = true;
    CaseProbe probe(runner_, task_.subject, options);
    probe.allow(1, std::min(task_.time.left(), seconds_left(Stage::kSearching)));
    return probe.run(failure_.input) == ProbeResult::kFails;
  }

  Json shrink(CaseProbe& probe) {
    const std::int64_t calls_before = runner_.candidate_calls();
    probe.allow(task_.budget,
                std::min(kShrinkingShare * task_.time.left(), seconds_left(Stage::kSearching)));
    Json minimal = task_.domain.shrink(failure_.input, probe);
    if (options_.family == Family::kCrash && probe.last_mild())
      result_.others.push_back(*probe.last_mild());
    finding_ = {.op = task_.subject.name(),
                .kind = plainest_kind(options_.family),
                .also = task_.also,
                .settings = runner_.settings(),
                .definition = task_.subject.stored_definition(),
                .shrink_calls = runner_.candidate_calls() - calls_before,
                .is_minimal = !probe.exhausted(),
                .is_cut_short = probe.is_out_of_time()};
    return minimal;
  }

  // Returns a neighbour of the case without its trigger, or null.
  Json explain(const Json& minimal, CaseProbe& probe) {
    probe.allow(kExplainBudget, std::min(task_.time.left(), seconds_left(Stage::kExplaining)));
    Diagnosis diagnosis = task_.domain.explain(minimal, probe);
    finding_.is_cut_short = finding_.is_cut_short || probe.is_out_of_time();
    finding_.is_minimal = finding_.is_minimal && !finding_.is_cut_short && !diagnosis.is_cut_short;
    finding_.trigger = std::move(diagnosis.trigger);
    finding_.input = std::move(diagnosis.minimal);
    finding_.size = task_.domain.size(finding_.input);
    // It stands until the finding is confirmed, which the deadline may prevent.
    const Verdict seen = probe.verdict_on(finding_.input).value_or(failure_.verdict);
    if (const Symptom* symptom = seen.in_family(options_.family)) finding_.verdict.add(*symptom);
    finding_.verdict.why = seen.why;
    finding_.verdict.detail = seen.detail;
    std::ranges::move(probe.others(), std::back_inserter(result_.others));
    result_.only_seemed_steady = probe.saw_waning();
    return std::move(diagnosis.undone);
  }

  void refine(const Json& undone) {
    try {
      if (options_.family == Family::kWrongResult) sharpen_kind();
      attribute_companions(undone);
    } catch (const OutOfTime&) {
      result_.is_late = true;
    }
  }

  // Whether a quick check makes a full one worthwhile: it shows a more telling kind, or a stray
  // write that NaN poison had absorbed, as in x *= 2.
  bool may_say_more(const Verdict& glance, Kind best) const {
    const Symptom* seen = glance.in_family(Family::kWrongResult);
    const bool adds_write = glance.in_family(Family::kStrayWrite) != nullptr &&
                            finding_.verdict.in_family(Family::kStrayWrite) == nullptr;
    return seen != nullptr && (precedes(seen->kind, best) || adds_write);
  }

  // Which kind of wrong result shows depends on the poison; keep the one that says the most.
  void sharpen_kind() {
    std::vector<Json> forms;
    if (task_.also.empty()) forms = task_.domain.surroundings(finding_.input);  // Or they crash.
    forms.push_back(finding_.input);
    std::optional<Kind> best;
    for (const Json& form : forms) {
      if (best && !may_say_more(check(form, false), *best)) continue;
      Verdict verdict = check(form, true);
      const Symptom* symptom = verdict.in_family(Family::kWrongResult);
      if (symptom == nullptr || (best && precedes(*best, symptom->kind))) continue;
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
      if (symptom.family() == options_.family) continue;
      if (without.in_family(symptom.family()) != nullptr) {
        result_.others.push_back({undone, without});
      } else {
        finding_.also.push_back(std::max(symptom.kind, finding_.kind, precedes));
        finding_.kind = std::min(symptom.kind, finding_.kind, precedes);
      }
    }
  }

  void find_wavering(const std::deque<Json>& failed) {
    if (ends_worker(options_.family) || options_.needs_fresh || options_.tries > 1 ||
        options_.repeats > 1)
      return;
    try {
      for (auto input = failed.rbegin(); input != failed.rend() && task_.time.left() > 0; ++input) {
        if (check(*input, false).in_family(options_.family) != nullptr) continue;
        result_.wavering = *input;
        return;
      }
    } catch (const OutOfTime&) {
      result_.is_late = true;
    }
  }

  CaseRunner& runner_;
  const MinimisationTask& task_;
  const Failure& failure_;
  const ReproOptions& options_;
  Minimised result_;
  Reproducer& finding_ = result_.finding;
};

}  // namespace

Minimised minimise(CaseRunner& runner, const MinimisationTask& task) {
  return Minimiser(runner, task).run();
}

}  // namespace layoutfuzz
