#include <algorithm>

#include "generators/text.h"
#include "reports/digest.h"
#include "reports/export/issue.h"
#include "reports/pages/pages.h"
#include "reports/text_report.h"

namespace layoutfuzz {
namespace {

// Bytes. Together with the other sections, they stay within kMaxIssueBytes.
constexpr std::size_t kRoomForFindings = 24'000;
constexpr std::size_t kRoomForNotes = 4000;
constexpr std::size_t kMaxBlockBytes = 3000;

std::string cell(const std::string& text) { return markdown_cell(shortened(text, 160)); }

// As many of the items as fit, and a line that counts the others.
std::string first_of(const std::vector<std::string>& items, std::size_t room) {
  std::string text;
  for (std::size_t shown = 0; shown < items.size(); ++shown) {
    if (text.size() + items[shown].size() > room)
      return concat(text, "\nand ", items.size() - shown, " more, which `--format html` shows.\n");
    text += items[shown];
  }
  return text;
}

std::string folded(const std::string& title, const std::string& body) {
  return concat("\n<details><summary>", title, "</summary>\n\n", body, "\n</details>\n");
}

std::string overview_of(const Summary& summary) {
  std::map<std::string, int> standings;
  for (const auto& entry : digest_operators(summary)) ++standings[entry.second.standing()];
  std::vector<std::string> counts;
  counts.reserve(standings.size());
  for (const auto& [standing, count] : standings) counts.push_back(concat(count, " ", standing));
  const Tally total = summary.total();
  const std::string headline = !summary.findings.empty()
                                   ? plural(std::ssize(summary.findings), "finding")
                               : total.of(Outcome::kPassed) > 0 ? "no findings"
                                                                : "nothing was tested";
  return concat("## layoutfuzz: ", headline,
                "\n\n- Target: ", markdown_code(describe_target(summary.settings)), "\n- ",
                describe_counts(summary), "\n- Operators: ", counts.empty() ? "none" : join(counts),
                "\n");
}

std::string table_of_findings(const Summary& summary) {
  if (summary.findings.empty()) return "";
  std::vector<std::string> rows;
  rows.reserve(summary.findings.size());
  for (const Reproducer& finding : summary.findings) {
    rows.push_back(concat("| ", cell(finding.op), " | `", name_of(finding.kind), "` | ",
                          cell(finding.trigger), " |\n"));
  }
  return "\n| Operator | Kind | Trigger |\n| --- | --- | --- |\n" +
         first_of(rows, kRoomForFindings);
}

std::string table_of_layouts(const Tally& total) {
  std::string text =
      "| Layout | Passed | Failed | Declined | Other |\n| --- | --: | --: | --: | --: |\n";
  for (int row = 0; row < kLayoutClassCount; ++row) {
    CellCounts sum;
    for (const OutcomeCounts& counts : total.cells[row]) sum.add(counts);
    text += concat("| `", name_of(static_cast<LayoutClass>(row)), "` | ", sum.passed, " | ",
                   sum.failed, " | ", sum.declined, " | ", sum.other, " |\n");
  }
  return folded("Cases by layout", text);
}

std::string table_of_notes(const Summary& summary) {
  std::vector<std::string> rows;
  for (const NoteGroup& group : group_notes(summary)) {
    if (group.is_routine) continue;
    rows.push_back(concat("| ", cell(group.kind), " | ", group.count, " | ", cell(group.place()),
                          " | ", cell(group.reason), " |\n"));
  }
  if (rows.empty()) return "";
  return folded("Notes", "| Kind | Count | Where | Reason |\n| --- | --: | --- | --- |\n" +
                             first_of(rows, kRoomForNotes));
}

}  // namespace

std::string markdown_page(const Summary& summary, const std::filesystem::path& folder) {
  const std::string head = overview_of(summary) + table_of_findings(summary);
  const std::string tail =
      table_of_layouts(summary.total()) + table_of_notes(summary) +
      folded("Environment",
             markdown_block(shortened(describe_environment(summary.environment), kMaxBlockBytes)));
  if (summary.findings.empty()) return head + tail;
  std::vector<std::string> blocks;
  blocks.reserve(summary.findings.size());
  for (const Reproducer& finding : summary.findings) {
    const std::string text = describe_finding(finding, folder / file_of(finding));
    blocks.push_back(markdown_block(shortened(text, kMaxBlockBytes)) + "\n");
  }
  const std::size_t room =
      kMaxIssueBytes - std::min(kMaxIssueBytes, head.size() + tail.size() + 200);
  return head + folded("Inputs and results", first_of(blocks, room)) + tail;
}

}  // namespace layoutfuzz
