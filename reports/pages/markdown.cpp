#include <algorithm>

#include "reports/export/issue.h"
#include "reports/formats/title.h"
#include "reports/pages/pages.h"
#include "reports/render/argument_table.h"
#include "reports/render/campaign_text.h"
#include "reports/render/digest.h"
#include "reports/render/finding_text.h"
#include "reports/render/site_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Bytes. Together with the other sections, they stay within kMaxIssueBytes.
constexpr std::size_t kRoomForCauses = 16'000;
constexpr std::size_t kRoomForFindings = 16'000;
constexpr std::size_t kRoomForArguments = 16'000;
constexpr std::size_t kRoomForNotes = 4000;
constexpr std::size_t kMaxBlockBytes = 3000;

std::string cell(const std::string& text) { return markdown_cell(shortened(text, 160)); }

// As many of the items as fit, and a line that counts the others.
std::string first_of(const std::vector<std::string>& items, std::size_t room) {
  std::string text;
  for (std::size_t shown = 0; shown < items.size(); ++shown) {
    if (text.size() + items[shown].size() > room)
      return fmt::format("{}\nand {} more, which `--format html` shows.\n", text,
                         items.size() - shown);
    text += items[shown];
  }
  return text;
}

std::string overview_of(const Summary& summary) {
  std::map<std::string, int> standings;
  for (const auto& entry : digest_operators(summary)) ++standings[entry.second.standing()];
  std::vector<std::string> counts;
  counts.reserve(standings.size());
  for (const auto& [standing, count] : standings)
    counts.push_back(fmt::format("{} {}", count, standing));
  const Tally total = summary.total();
  const std::string headline = !summary.findings.empty()
                                   ? plural(std::ssize(summary.findings), "finding")
                               : total.has_real_pass() ? "no findings"
                                                       : "nothing was tested";
  return fmt::format("## layoutfuzz: {}\n\n- Target: {}\n- {}\n- Operators: {}\n", headline,
                     markdown_code(describe_target(summary.settings)), describe_counts(summary),
                     counts.empty() ? "none" : join(counts));
}

std::string table_of_causes(const Report& report) {
  std::vector<std::string> rows;
  for (const auto* causes : {&report.causes, &report.gone}) {
    for (const ReportedCause& cause : *causes) {
      const std::string change = name_of(cause.change);
      const std::string where = whereabouts_of(cause.lead());
      rows.push_back(fmt::format("| {} | {}{} | {} | {} |\n", name_of(cause.severity()),
                                 change.empty() ? "" : "**" + change + ":** ",
                                 title_of(cause.lead(), markdown_cell),
                                 where.empty() ? "" : cell(where), cause.operators().size()));
    }
  }
  if (rows.empty()) return "";
  return fmt::format(
      "- {}\n\n| Severity | Cause | Where | Operators |\n| --- | --- | --- | --: |\n{}",
      report.count_causes(), first_of(rows, kRoomForCauses));
}

std::string table_of_findings(const Report& report) {
  std::vector<std::string> rows;
  for (const Reproducer* finding : report.findings()) {
    rows.push_back(fmt::format("| {} | `{}` | {} |\n", cell(finding->label()),
                               name_of(finding->kind), cell(finding->trigger.text())));
  }
  if (rows.empty()) return "";
  return markdown_folded("Findings", "| Operator | Kind | Trigger |\n| --- | --- | --- |\n" +
                                         first_of(rows, kRoomForFindings));
}

std::string table_of_layouts(const Tally& total) {
  std::string text =
      "| Layout | Passed | Failed | Declined | Other |\n| --- | --: | --: | --: | --: |\n";
  for (int row = 0; row < kLayoutClassCount; ++row) {
    CellCounts sum;
    for (const OutcomeCounts& counts : total.cells[row]) sum.add(counts);
    text += fmt::format("| `{}` | {} | {} | {} | {} |\n", name_of(static_cast<LayoutClass>(row)),
                        sum.passed, sum.failed, sum.declined, sum.other);
  }
  return markdown_folded("Cases by layout", text);
}

std::string table_of_arguments(const Summary& summary) {
  const auto code = [](const std::string& text) { return text.empty() ? text : cell(text); };
  std::vector<std::string> rows;
  for (const ArgumentRow& row : argument_table(summary)) {
    rows.push_back(fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", cell(row.op),
                               cell(row.argument), code(join(row.wrong)), code(row.guard),
                               code(row.contract), code(join(row.refused)),
                               code(describe_right(row))));
  }
  if (rows.empty()) return "";
  return markdown_folded(
      "Layouts by argument",
      "| Operator | Argument | **Silently wrong** | Guard | Contract | Refused | Right |\n"
      "| --- | --- | --- | --- | --- | --- | --- |\n" +
          first_of(rows, kRoomForArguments));
}

std::string table_of_notes(const Summary& summary) {
  std::vector<std::string> rows;
  for (const NoteGroup& group : group_notes(summary)) {
    if (group.is_routine) continue;
    rows.push_back(fmt::format("| {} | {} | {} | {} |\n", cell(group.kind_name), group.count,
                               cell(group.place()), cell(group.reason)));
  }
  if (rows.empty()) return "";
  return markdown_folded("Notes", "| Kind | Count | Where | Reason |\n| --- | --: | --- | --- |\n" +
                                      first_of(rows, kRoomForNotes));
}

}  // namespace

std::string markdown_page(const Report& report) {
  const Summary& summary = report.summary;
  const std::string head =
      overview_of(summary) + table_of_causes(report) + table_of_findings(report);
  const std::string tail =
      table_of_arguments(summary) + table_of_layouts(summary.total()) + table_of_notes(summary) +
      markdown_folded(
          "Environment",
          markdown_block(shortened(describe_environment(summary.environment), kMaxBlockBytes)));
  if (summary.findings.empty()) return head + tail;
  std::vector<std::string> blocks;
  blocks.reserve(summary.findings.size());
  for (const Reproducer* finding : report.findings()) {
    const std::string text = describe_finding(*finding, report.path_of(*finding));
    blocks.push_back(markdown_block(shortened(text, kMaxBlockBytes)) + "\n");
  }
  const std::size_t room =
      kMaxIssueBytes - std::min(kMaxIssueBytes, head.size() + tail.size() + 200);
  return head + markdown_folded("Inputs and results", first_of(blocks, room)) + tail;
}

}  // namespace layoutfuzz
