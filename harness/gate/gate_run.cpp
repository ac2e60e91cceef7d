#include "harness/gate/gate_run.h"

#include <algorithm>

#include "harness/campaign/completeness.h"
#include "harness/gate/gate_scope.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "harness/replay/stored_case.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kDefaultGateCases = 512;

Baseline open_baseline(const GateOptions& options, const Notify& notify) {
  if (options.baseline.empty())
    throw InputError("say with --baseline which file lists the accepted findings");
  if (std::filesystem::exists(options.baseline)) return load_baseline(options.baseline);
  if (!options.updates_baseline)
    notify(options.baseline.string() + " does not exist, so no finding is accepted yet");
  return {};
}

void replay_corpus(Gate& gate, const std::vector<StoredCase>& corpus, const Notify& notify) {
  const auto replayed = std::ranges::count_if(corpus, [&](const StoredCase& stored) {
    return within(stored.file.string(), [&] { return gate.replay(stored.reproducer); });
  });
  if (!corpus.empty()) notify(fmt::format("Corpus cases replayed: {}", replayed));
}

}  // namespace

std::optional<GateResult> run_gate(const TargetOptions& target_options, SearchOptions search,
                                   const GateOptions& options, const SearchEvents& events) {
  const Notify& notify = events.notify;
  start_deadline(search.deadline);
  CampaignOptions& campaign = search.campaign;
  campaign.budget.cases = campaign.budget.cases.value_or(kDefaultGateCases);
  if (options.updates_baseline && std::exchange(campaign.fail_fast, false))
    notify("A baseline needs the whole search, so --fail-fast is ignored");
  Baseline baseline = open_baseline(options, notify);
  const std::vector<StoredCase> corpus = load_stored_cases(options.corpus, target_options);

  OpenTarget target(target_options.settings(), target_options.specs(), notify);
  if (const std::vector<std::string>& unknown = target.listing.unknown; !unknown.empty())
    throw CannotTest("--ops-from: the target has no operator " + shortened(join(unknown), 200));
  OperatorChoice choice = choose_operators(target, search.patterns, campaign.draw, notify);
  const LoadedCode loaded = loaded_code(target, target_options, choice.subjects);
  announce_loaded_code(loaded, notify);
  const std::vector<std::string> withdrawn = withdrawn_operators(baseline, target, search.patterns);
  if (options.changed_since && withdrawn.empty())
    keep_changed(choice, target.settings().target, *options.changed_since, loaded, notify);
  if (choice.subjects.empty()) return std::nullopt;

  // A stored case of a recorded entry point is judged, and shrunk, with the sizes that may vary.
  std::vector<Subject> subjects = choice.subjects;
  for (Subject& subject : subjects) {
    const auto is_of_it = [&](const Reproducer& stored) { return stored.op == subject.name(); };
    if (std::ranges::any_of(baseline.entries, is_of_it, &BaselineEntry::finding) ||
        std::ranges::any_of(corpus, is_of_it, &StoredCase::reproducer))
      subject = target.sizes.learnt(target.runner, subject);
  }
  Gate gate(std::move(baseline), target.runner, subjects, campaign.shrink_budget,
            campaign.shrink_seconds.value_or(default_shrink_seconds(target.settings())));
  gate.replay_baseline();
  replay_corpus(gate, corpus, notify);
  target.runner.refresh();
  campaign.is_tolerated = std::bind_front(&Gate::accepts, &gate);
  Summary summary = run_search(target, search, std::move(choice), gate.findings(), events);
  if (interruption() != 0) throw Interrupted();
  GateReport report = gate.judge(summary, withdrawn);
  const auto minor = std::ranges::stable_partition(report.fresh, [&](const Reproducer& finding) {
    return severity_of(finding) <= campaign.least_severity;
  });
  report.minor.assign(minor.begin(), minor.end());
  report.fresh.erase(minor.begin(), minor.end());
  // The cases that did not run might have passed.
  if (!summary.finished || (campaign.fail_fast && !report.fresh.empty())) report.lost.clear();
  return GateResult{std::move(report), std::move(summary)};
}

void require_gate_answer(const GateResult& result, const GateOptions& options) {
  require_working_tools(result.summary);
  if (!options.updates_baseline && !result.report.passes()) return;
  require_tested(result.summary);
  if (result.summary.has_note(NoteKind::kUnstudied))
    throw CannotTest("the gate has no answer: a failure was not studied; raise --shrink-time");
}

}  // namespace layoutfuzz
