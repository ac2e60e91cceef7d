#include "harness/supervisor/gate.h"

#include <algorithm>

#include "generators/target_name.h"
#include "generators/text.h"
#include "harness/supervisor/changes.h"
#include "harness/supervisor/interruption.h"
#include "reports/text_report.h"
#include "tools/cli/search.h"
#include "tools/cli/stored_case.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kDefaultCases = 512;

struct GateOptions {
  SearchOptions search;
  fs::path baseline;
  std::vector<fs::path> corpus;
  std::optional<std::string> changed_since;
  bool update = false;
};

Baseline open_baseline(const GateOptions& options) {
  if (options.baseline.empty())
    throw InputError("say with --baseline which file lists the accepted findings");
  if (fs::exists(options.baseline)) return load_baseline(options.baseline);
  if (!options.update)
    print_notice(options.baseline.string() + " does not exist, so no finding is accepted yet");
  return {};
}

// That of the file that the target names, or else the working directory.
fs::path source_folder(const std::string& target) {
  const fs::path file = parse_target_name(target).file();
  return fs::is_regular_file(file) ? fs::absolute(file).parent_path() : fs::current_path();
}

void keep_changed(std::vector<Subject>& subjects, const std::string& target,
                  const std::string& revision) {
  std::vector<std::string> names;
  names.reserve(subjects.size());
  for (const Subject& subject : subjects) names.push_back(subject.name);
  const Selection selection = changed_operators(source_folder(target), revision, names);
  std::erase_if(subjects, [&](const Subject& subject) {
    return std::ranges::count(selection.operators, subject.name) == 0;
  });
  print_notice(selection.reason.empty() ? concat(subjects.size(), " of ", names.size(),
                                                 " operators may have changed since ", revision)
                                        : "Testing every operator: " + selection.reason);
}

// Those in the baseline that this command asks for, and that the target no longer has.
std::vector<std::string> withdrawn_operators(const Baseline& baseline, const OpenTarget& target,
                                             const std::vector<std::string>& patterns) {
  const Survey& survey = target.survey;
  if (!survey.offered) return {};
  std::vector<std::string> names =
      survey.catalog.select(patterns.empty() ? std::vector<std::string>{"*"} : patterns);
  std::erase_if(names, [&](const std::string& name) {
    return !baseline.coverage.contains(name) || std::ranges::binary_search(*survey.offered, name);
  });
  return names;
}

std::string describe(const BaselineEntry& entry) {
  return concat(name_of(entry.finding.kind), " in ", entry.finding.op, "  (", entry.finding.trigger,
                ")", entry.issue.empty() ? "" : "  ", entry.issue);
}

std::string describe(const GateReport& report) {
  std::string text = "\n";
  for (const BaselineEntry& entry : report.known) text += "known   " + describe(entry) + "\n";
  for (const auto& [entry, now] : report.gone) {
    text += concat(now == "passes" ? "fixed   " : "stale   ", describe(entry),
                   "\n          no longer fails as recorded: its reproducer ", now, "\n");
  }
  for (const auto& [op, cells] : report.lost) {
    text += "LOST    coverage of " + op + ": these passed, and are now declined or not exercised\n";
    for (const auto& [layout_class, dtypes] : cells) {
      text += concat("          ", name_of(layout_class), ":");
      for (const DType dtype : dtypes) text += concat(" ", name_of(dtype));
      text += "\n";
    }
  }
  for (const Reproducer& finding : report.fresh)
    text += "NEW     " + describe(BaselineEntry{finding}) + "\n";
  return printable(text);
}

int conclude(const GateOptions& options, GateReport report, const Summary& summary) {
  print(describe(report));
  if (options.update || report.passes()) exit_status_of(summary);  // Throws if nothing was tested.
  if (options.update) {
    const std::size_t entries = report.updated.entries.size();
    save_baseline(options.baseline, std::move(report.updated));
    print(printable(concat("Wrote ", options.baseline.string(), "; entries: ", entries, "\n")));
    return kClean;
  }
  print(concat(report.passes() ? "Gate passed" : "Gate FAILED", ": ", report.fresh.size(), " new, ",
               report.known.size(), " known",
               report.lost.empty() ? "" : concat(", ", report.lost.size(), " with lost coverage"),
               ".\n"));
  if (!report.passes() || !report.gone.empty())
    print_notice("To accept this state, run the same command with --update-baseline");
  return report.passes() ? kClean : kFindings;
}

int gate(GateOptions& options) {
  CampaignOptions& campaign = options.search.campaign;
  campaign.budget.cases = campaign.budget.cases.value_or(kDefaultCases);
  if (options.update && std::exchange(campaign.fail_fast, false))
    print_notice("A baseline needs the whole search, so --fail-fast is ignored");
  Baseline baseline = open_baseline(options);
  const std::vector<StoredCase> corpus = load_stored_cases(options.corpus, options.search.target);
  OpenTarget target(options.search.target.settings(), options.search.target.specs());
  std::vector<Subject> subjects = choose_subjects(target, options.search);
  const std::vector<std::string> withdrawn =
      withdrawn_operators(baseline, target, options.search.patterns);
  if (options.changed_since && withdrawn.empty())
    keep_changed(subjects, target.launcher.settings().target, *options.changed_since);
  if (subjects.empty()) {
    print("Gate passed: no operator's source has changed.\n");
    return kClean;
  }
  Gate gate(std::move(baseline), target.runner, subjects, campaign.shrink_budget);
  gate.replay_baseline();
  const auto replayed = std::ranges::count_if(corpus, [&](const StoredCase& stored) {
    return within(stored.file.string(), [&] { return gate.replay(stored.reproducer); });
  });
  if (!corpus.empty()) print_notice(concat("Corpus cases replayed: ", replayed));
  target.runner.refresh();
  campaign.is_tolerated = std::bind_front(&Gate::accepts, &gate);
  const Summary summary = run_search(target, options.search, std::move(subjects), gate.findings());
  if (interruption() != 0) throw Interrupted();
  if (!summary.finished)
    throw CannotTest("the gate has no answer: an operator could not be tested");
  GateReport report = gate.judge(summary, withdrawn);
  // The cases that did not run might have passed.
  if (campaign.fail_fast && !report.fresh.empty()) report.lost.clear();
  return conclude(options, std::move(report), summary);
}

void add_gate(CommandLine& command_line) {
  Subcommand command = command_line.add(
      "gate",
      "Run fixed cases (512 for each operator), and fail on what the baseline does not accept",
      "layoutfuzz gate --target py:kernels.py:my_argmin --op argmin --baseline baseline.json");
  const auto options = std::make_shared<GateOptions>();
  command.option("--baseline", "FILE", "The accepted findings, and the coverage to keep",
                 [options](const std::string& path) { options->baseline = path; });
  command.flag("--update-baseline", "Write what this run sees to the baseline", options->update);
  command.repeated("--corpus", "FILE|DIR", "Reproducers to replay on the target first",
                   [options](const std::string& path) { options->corpus.emplace_back(path); });
  command.option("--changed-since", "REV", "Only operators whose source differs from this commit",
                 [options](const std::string& revision) { options->changed_since = revision; });
  command.flag("--fail-fast", "End the search at the first finding that is not in the baseline",
               options->search.campaign.fail_fast);
  options->search.declare_repeatable(command);
  command.option(
      "--time", "30s", "Ignored, so that a gate can share a command line with run",
      [](const std::string&) { print_notice("A gate runs --cases, so --time is ignored"); });
  command.runs([options] { return gate(*options); });
}

const Registration kRegistration(50, add_gate);

}  // namespace
}  // namespace layoutfuzz
