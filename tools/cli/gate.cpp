#include "harness/gate/gate.h"

#include <algorithm>
#include <ranges>

#include "generators/spec/target_name.h"
#include "harness/gate/changes.h"
#include "harness/gate/checkout.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "reports/render/text_report.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/exit_status.h"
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

// What the worker has loaded, and the files that only the supervisor knows of.
LoadedCode loaded_code(const OpenTarget& target, const TargetOptions& options,
                       const std::vector<Subject>& subjects) {
  const auto whole = [](const fs::path& file) { return fs::weakly_canonical(fs::absolute(file)); };
  LoadedCode loaded = target.survey.loaded;
  const fs::path own = parse_target_name(target.launcher.settings().target).file();
  if (!own.empty()) loaded.target = whole(own);
  std::set<fs::path> files(loaded.files.begin(), loaded.files.end());
  for (const fs::path& file : options.files()) files.insert(whole(file));
  for (const Subject& subject : subjects) {
    const std::string reference =
        subject.definition.value("spec", Json::object()).value("reference", "self");
    if (const fs::path file = parse_target_name(reference).file(); !file.empty())
      files.insert(whole(file));
  }
  if (!loaded.target.empty()) files.insert(loaded.target);
  loaded.files.assign(files.begin(), files.end());
  return loaded;
}

void tell_which_copy(const LoadedCode& loaded) {
  if (!loaded.target.empty()) print_notice("Loaded " + loaded.target.string());
  for (const OtherCopy& copy : other_copies(fs::current_path(), loaded)) {
    print_notice(
        fmt::format("Warning: the gate tests {}, but this checkout holds {}; to test that, put it "
                    "first on PYTHONPATH",
                    copy.loaded.string(), copy.in_checkout.string()));
  }
}

void keep_changed(Choice& choice, const std::string& target, const std::string& revision,
                  const LoadedCode& loaded) {
  std::vector<std::string> names;
  for (const Subject& subject : choice.subjects) names.push_back(subject.name);
  const Selection selection = changed_operators(source_folder(target), revision, names, loaded);
  choice.keep_only(selection.operators);
  print_notice(selection.reason.empty()
                   ? fmt::format("{} of {} operators may have changed since {}",
                                 choice.subjects.size(), names.size(), revision)
                   : "Testing every operator: " + selection.reason);
}

// Those in the baseline that this command asks for, and that have left the target or the specs.
std::vector<std::string> withdrawn_operators(const Baseline& baseline, const OpenTarget& target,
                                             const std::vector<std::string>& patterns) {
  const Catalog& catalog = target.survey.catalog;
  const Listing& listing = target.listing;
  const auto& offered = listing.is_routing ? target.survey.offered : target.own_offer;
  const std::vector<std::string> selected = catalog.select(patterns);
  std::vector<std::string> names;
  for (const auto& entry : baseline.coverage) {
    const std::string& name = entry.first;
    const auto is_meant = [&](const std::string& pattern) {
      return matches_operator(pattern, name);
    };
    const bool is_asked_for =
        (patterns.empty() || std::ranges::count(selected, name) != 0 ||
         std::ranges::any_of(patterns, is_meant)) &&
        (listing.named.empty() || std::ranges::any_of(std::views::keys(listing.named), is_meant));
    const bool is_there = catalog.definitions().contains(name) &&
                          (!offered || std::ranges::binary_search(*offered, name));
    if (is_asked_for && !is_there) names.push_back(name);
  }
  return names;
}

std::string describe(const BaselineEntry& entry) {
  return fmt::format("{} in {}  ({}){}{}", name_of(entry.finding.kind), entry.finding.op,
                     entry.finding.trigger, entry.issue.empty() ? "" : "  ", entry.issue);
}

std::string describe(const GateReport& report) {
  std::string text = "\n";
  for (const BaselineEntry& entry : report.known) text += "known   " + describe(entry) + "\n";
  for (const auto& [entry, now] : report.gone) {
    text += fmt::format("{}{}\n          no longer fails as recorded: its reproducer {}\n",
                        now == "passes" ? "fixed   " : "stale   ", describe(entry), now);
  }
  for (const auto& [op, cells] : report.lost) {
    text += "LOST    coverage of " + op + ": these passed, and no longer do\n";
    for (const auto& [layout_class, dtypes] : cells) {
      text += fmt::format("          {}:", name_of(layout_class));
      for (const DType dtype : dtypes) text += fmt::format(" {}", name_of(dtype));
      text += "\n";
    }
  }
  for (const Reproducer& finding : report.fresh)
    text += "NEW     " + describe(BaselineEntry{finding}) + "\n";
  return printable(text);
}

int conclude(const GateOptions& options, GateReport report, const Summary& summary) {
  print(describe(report));
  require_working_tools(summary);
  if (options.update || report.passes()) {
    require_tested(summary);
    if (summary.has_note(kUnstudiedNote))
      throw CannotTest("the gate has no answer: a failure was not studied; raise --shrink-time");
  }
  if (options.update) {
    const std::size_t entries = report.updated.entries.size();
    save_baseline(options.baseline, std::move(report.updated));
    print(printable(fmt::format("{}Wrote {}; entries: {}\n", count_untested(summary),
                                options.baseline.string(), entries)));
    return kClean;
  }
  print(fmt::format(
      "{}{}: {} new, {} known{}.\n", count_untested(summary),
      report.passes() ? "Gate passed" : "Gate FAILED", report.fresh.size(), report.known.size(),
      report.lost.empty() ? "" : fmt::format(", {} with lost coverage", report.lost.size())));
  if (!report.passes() || !report.gone.empty())
    print_notice("To accept this state, run the same command with --update-baseline");
  return report.passes() ? kClean : kFindings;
}

int gate(GateOptions& options) {
  start_deadline(options.search.deadline);
  CampaignOptions& campaign = options.search.campaign;
  campaign.budget.cases = campaign.budget.cases.value_or(kDefaultCases);
  if (options.update && std::exchange(campaign.fail_fast, false))
    print_notice("A baseline needs the whole search, so --fail-fast is ignored");
  Baseline baseline = open_baseline(options);
  const std::vector<StoredCase> corpus = load_stored_cases(options.corpus, options.search.target);
  OpenTarget target(options.search.target.settings(), options.search.target.specs());
  if (const std::vector<std::string>& unknown = target.listing.unknown; !unknown.empty())
    throw CannotTest("--ops-from: the target has no operator " + shortened(join(unknown), 200));
  const Settings& settings = target.launcher.settings();
  Choice choice = choose_operators(target, options.search);
  const LoadedCode loaded = loaded_code(target, options.search.target, choice.subjects);
  tell_which_copy(loaded);
  const std::vector<std::string> withdrawn =
      withdrawn_operators(baseline, target, options.search.patterns);
  if (options.changed_since && withdrawn.empty())
    keep_changed(choice, settings.target, *options.changed_since, loaded);
  if (choice.subjects.empty()) {
    print("Gate passed: no operator's source has changed.\n");
    return kClean;
  }
  Gate gate(std::move(baseline), target.runner, choice.subjects, campaign.shrink_budget,
            campaign.shrink_seconds.value_or(default_shrink_seconds(settings)));
  gate.replay_baseline();
  const auto replayed = std::ranges::count_if(corpus, [&](const StoredCase& stored) {
    return within(stored.file.string(), [&] { return gate.replay(stored.reproducer); });
  });
  if (!corpus.empty()) print_notice(fmt::format("Corpus cases replayed: {}", replayed));
  target.runner.refresh();
  campaign.is_tolerated = std::bind_front(&Gate::accepts, &gate);
  const Summary summary = run_search(target, options.search, std::move(choice), gate.findings());
  if (interruption() != 0) throw Interrupted();
  GateReport report = gate.judge(summary, withdrawn);
  // The cases that did not run might have passed.
  if (!summary.finished || (campaign.fail_fast && !report.fresh.empty())) report.lost.clear();
  return conclude(options, std::move(report), summary);
}

}  // namespace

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

}  // namespace layoutfuzz
