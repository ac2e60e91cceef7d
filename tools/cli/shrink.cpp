#include <algorithm>

#include "harness/campaign/campaign_folder.h"
#include "harness/protocol/could_not_run.h"
#include "harness/triage/investigation.h"
#include "reports/formats/relocation.h"
#include "reports/render/text_report.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/stored_case.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

struct ShrinkOptions {
  TargetOptions target;
  std::filesystem::path file;
  std::filesystem::path out;
  std::int64_t budget = kDefaultShrinkBudget;
};

// A bug report rarely gives the values or what lay beside them, so try a few.
Failure first_failure(Replayer& replayer, StoredCase& stored) {
  const Reproducer& given = stored.reproducer;
  const Verdict as_given = replayer.replay(stored);
  Failure failure{given.input, as_given};
  Runner& runner = replayer.open(stored).runner;
  for (const Json& form : make_domain(given.definition)->refillings(given.input)) {
    if (failure.verdict.outcome == Outcome::kFailed) return failure;
    failure = {form,
               runner.check({given.op, given.definition}, form, false, given.settings.timeout)};
  }
  return failure;
}

// The campaign that a finding would join, if `out` holds one.
std::optional<Summary> campaign_in(const std::filesystem::path& out, const Settings& settings) {
  if (out.empty() || !std::filesystem::exists(out / "summary.json")) return std::nullopt;
  Summary saved = load_summary(out);
  if (what_is_tested(saved.settings) == what_is_tested(settings)) return saved;
  throw InputError(fmt::format("{} holds a campaign of {}, not of {}; choose another --out",
                               out.string(), what_is_tested(saved.settings),
                               what_is_tested(settings)));
}

void save(const Reproducer& finding, const std::filesystem::path& out) {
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
  print_notice(fmt::format("{}{}; findings there: {}",
                           replaces ? "Replaced the same finding in " : "Saved in ", out.string(),
                           summary->findings.size()));
}

int shrink(const ShrinkOptions& options) {
  if (std::filesystem::is_directory(options.file))
    throw InputError(options.file.string() + " is a folder; name one reproducer");
  StoredCase stored = load_stored_cases({options.file}, options.target).at(0);
  campaign_in(options.out, stored.reproducer.settings);  // Refuses before the work is done.
  Replayer replayer(options.target);
  const Failure failure = first_failure(replayer, stored);
  const Verdict& verdict = failure.verdict;
  if (verdict.outcome == Outcome::kInvalid)
    throw InputError("the reference refuses this case: " + verdict.reason);
  if (verdict.outcome == Outcome::kDeclined)
    throw CannotTest("the target declines this case: " + verdict.reason_with_origin());
  if (verdict.reason.starts_with(kCouldNotRun)) throw CannotTest("the case " + verdict.reason);
  if (verdict.outcome != Outcome::kFailed) {
    print(printable("The case does not fail, so there is nothing to shrink. " + verdict.reason +
                    "\n"));
    return kClean;
  }
  OpenTarget& target = replayer.open(stored);
  const Reproducer& given = stored.reproducer;
  const Kind recorded = family_of(given.kind);
  const bool keeps_kind = verdict.in_family(recorded) != nullptr && given.also.empty();
  const Lead lead{failure, keeps_kind ? recorded : leading_family(verdict)};
  Conclusion conclusion =
      investigate(target.runner, {given.op, given.definition}, lead, options.budget);
  if (!conclusion.finding) throw CannotTest(conclusion.note.value_or(Note()).reason);
  Reproducer& finding = *conclusion.finding;
  finding.environment = target.survey.environment;
  finding.environment["command"] = typed_command();
  record_directory(finding.settings, finding.environment);
  const CampaignFolder folder(options.out, /*resume=*/!options.out.empty());
  print(describe_finding(finding, folder.path() / file_of(finding)));
  save(finding, folder.path());
  return kFindings;
}

}  // namespace

void add_shrink(CommandLine& command_line) {
  Subcommand command =
      command_line.add("shrink", "Shrink and explain one case, which may be written by hand",
                       "layoutfuzz shrink reported.json --out shrunk");
  const auto options = std::make_shared<ShrinkOptions>();
  command.option("file", "FILE", "A reproducer",
                 [options](const std::string& path) { options->file = path; });
  command.option("--out", "DIR",
                 "Where to save it, or a campaign to add it to (default: a new layoutfuzz-out[-N])",
                 [options](const std::string& path) { options->out = path; });
  command.number("--shrink-budget", "The most cases to try (default 600)", 0, INT32_MAX,
                 [options](std::int64_t count) { options->budget = count; });
  options->target.declare(command);
  command.runs([options] { return shrink(*options); });
}

}  // namespace layoutfuzz
