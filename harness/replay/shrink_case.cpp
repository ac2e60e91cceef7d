#include "harness/replay/shrink_case.h"

#include <algorithm>

#include "harness/campaign/campaign_folder.h"
#include "harness/replay/stored_case.h"
#include "harness/triage/investigation.h"
#include "reports/formats/relocation.h"
#include "reports/formats/verdict_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A bug report rarely gives the values or what lay beside them, so try a few.
Failure first_failure(Replayer& replayer, StoredCase& stored) {
  const Reproducer& given = stored.reproducer;
  const Verdict as_given = replayer.replay(stored);
  Failure failure{given.input, as_given};
  Runner& runner = replayer.open(stored).runner;
  const Subject subject(given.op, given.definition);
  for (const Json& form : subject.domain().refillings(given.input)) {
    if (failure.verdict.outcome == Outcome::kFailed) return failure;
    failure = {form, runner.check(subject, form, false, given.settings.timeout)};
  }
  return failure;
}

// The campaign that a finding would join, if `out` holds one.
std::optional<Summary> campaign_in(const std::filesystem::path& out, const Settings& settings) {
  if (out.empty() || !has_summary(out)) return std::nullopt;
  Summary saved = load_summary(out);
  if (what_is_tested(saved.settings) == what_is_tested(settings)) return saved;
  throw InputError(fmt::format("{} holds a campaign of {}, not of {}; choose another --out",
                               out.string(), what_is_tested(saved.settings),
                               what_is_tested(settings)));
}

void add_to_campaign(const Reproducer& finding, const std::filesystem::path& out,
                     const Notify& notify) {
  std::optional<Summary> summary = campaign_in(out, finding.settings);
  if (!summary) {
    summary = {.settings = finding.settings, .environment = finding.environment, .finished = true};
  }
  const bool replaces = std::erase_if(summary->findings, [&](const Reproducer& each) {
                          return each.identity() == finding.identity();
                        }) != 0;
  summary->findings.push_back(finding);
  std::ranges::sort(summary->findings, {}, &Reproducer::id);
  save_finding(out, finding);
  save_summary(out, *summary);
  notify(fmt::format("{}{}; findings there: {}",
                     replaces ? "Replaced the same finding in " : "Saved in ", out.string(),
                     summary->findings.size()));
}

}  // namespace

Verdict shrink_case(const TargetOptions& target_options, const ShrinkOptions& options,
                    const ShrinkEvents& events) {
  StoredCase stored = load_stored_case(options.file, target_options);
  campaign_in(options.out, stored.reproducer.settings);  // Refuses before the work is done.
  Replayer replayer(target_options, events.notify);
  const Failure failure = first_failure(replayer, stored);
  const Verdict& verdict = failure.verdict;
  if (verdict.outcome == Outcome::kInvalid)
    throw InputError("the reference refuses this case: " + reason_of(verdict));
  if (verdict.outcome == Outcome::kDeclined)
    throw CannotTest("the target declines this case: " + reason_with_origin(verdict));
  if (verdict.could_not_run()) throw CannotTest("the case " + reason_of(verdict));
  if (verdict.outcome != Outcome::kFailed) return verdict;
  OpenTarget& target = replayer.open(stored);
  const Reproducer& given = stored.reproducer;
  const Family recorded = family_of(given.kind);
  const bool keeps_kind = verdict.in_family(recorded) != nullptr && given.also.empty();
  const IsolationTask task{failure, keeps_kind ? recorded : leading_family(verdict),
                           options.budget};
  IsolationResult result = isolate(target.runner, {given.op, given.definition}, task);
  if (!result.finding) throw CannotTest(result.note.value_or(Note()).reason);
  Reproducer& finding = *result.finding;
  investigate(target.runner, finding);
  finding.environment = target.survey.environment;
  finding.environment["command"] = options.command;
  record_directory(finding.settings, finding.environment);
  const CampaignFolder folder(options.out, /*resume=*/!options.out.empty());
  events.found(finding, folder.path() / file_of(finding));
  add_to_campaign(finding, folder.path(), events.notify);
  return verdict;
}

}  // namespace layoutfuzz
