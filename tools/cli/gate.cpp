#include "reports/formats/verdict_text.h"
#include "reports/render/campaign_text.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/search_output.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

std::string describe_entry(const BaselineEntry& entry) {
  return fmt::format("{} in {}  ({}){}{}", name_of(entry.finding.kind), entry.finding.op,
                     entry.finding.trigger.text(), entry.issue.empty() ? "" : "  ", entry.issue);
}

std::string describe_replay(const std::optional<Verdict>& now) {
  if (!now) return "has no operator in the target";
  if (now->outcome == Outcome::kPassed) return "passes";
  if (!now->symptoms.empty()) return "fails in another way: " + name_of(now->symptoms[0].kind);
  return fmt::format("is {}: {}", name_of(now->outcome), reason_with_origin(*now));
}

std::string describe_gate(const GateReport& report) {
  std::string text = "\n";
  for (const BaselineEntry& entry : report.known) text += "known   " + describe_entry(entry) + "\n";
  for (const auto& [entry, now] : report.gone) {
    text += fmt::format("{}{}\n          no longer fails as recorded: its reproducer {}\n",
                        now && now->outcome == Outcome::kPassed ? "fixed   " : "stale   ",
                        describe_entry(entry), describe_replay(now));
  }
  for (const auto& [op, cells] : report.lost) {
    text += "LOST    coverage of " + op + ": these passed, and no longer do\n";
    for (const auto& [layout_class, dtypes] : cells) {
      text += fmt::format("          {}:", name_of(layout_class));
      for (const DType dtype : dtypes) text += fmt::format(" {}", name_of(dtype));
      text += "\n";
    }
  }
  for (const Reproducer& finding : report.minor)
    text += fmt::format("{:8}{}\n", name_of(severity_of(finding)),
                        describe_entry(BaselineEntry{finding}));
  for (const Reproducer& finding : report.fresh)
    text += "NEW     " + describe_entry(BaselineEntry{finding}) + "\n";
  return printable(text);
}

}  // namespace

ExitStatus gate_command(const RunConfig& config) {
  if (config.gate_was_given_time) print_notice("A gate runs --cases, so --time is ignored");
  const GateOptions& options = config.gate;
  SearchOptions search = config.search;
  search.command = config.command;
  const std::optional<GateResult> result =
      run_gate(config.target, std::move(search), options, printing_events());
  if (!result) {
    print("Gate passed: no operator's source has changed.\n");
    return kClean;
  }
  const auto& [report, summary] = *result;
  print(describe_gate(report));
  require_gate_answer(*result, options);
  if (options.updates_baseline) {
    save_baseline(options.baseline, report.updated);
    print(printable(fmt::format("{}Wrote {}; entries: {}\n", count_untested(summary),
                                options.baseline.string(), report.updated.entries.size())));
    return kClean;
  }
  print(fmt::format(
      "{}{}: {} new, {} known{}{}.\n", count_untested(summary),
      report.passes() ? "Gate passed" : "Gate FAILED", report.fresh.size(), report.known.size(),
      report.minor.empty() ? "" : fmt::format(", {} below --fail-on", report.minor.size()),
      report.lost.empty() ? "" : fmt::format(", {} with lost coverage", report.lost.size())));
  if (!report.passes() || !report.gone.empty())
    print_notice("To accept this state, run the same command with --update-baseline");
  return report.passes() ? kClean : kFindings;
}

}  // namespace layoutfuzz
