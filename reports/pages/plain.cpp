#include <set>

#include "reports/pages/pages.h"
#include "reports/render/argument_table.h"
#include "reports/render/campaign_text.h"
#include "reports/render/digest.h"
#include "reports/render/finding_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string describe_arguments(const Summary& summary) {
  std::string text;
  std::string op;
  for (const ArgumentRow& row : argument_table(summary)) {
    if (std::exchange(op, row.op) != row.op) text += "Layouts of " + one_line(op) + "\n";
    text += "  " + one_line(row.argument) + "\n";
    const auto add = [&](const char* label, const std::string& value) {
      if (!value.empty()) text += fmt::format("    {:16}{}\n", label, one_line(value, SIZE_MAX));
    };
    add("SILENTLY WRONG", join(row.wrong));
    add("guard", row.guard);
    add("contract", row.contract);
    add("refused", join(row.refused));
    add("right", describe_right(row));
  }
  return text.empty() ? text : printable(text) + "\n";
}

}  // namespace

std::string text_page(const Report& report) {
  const Summary& summary = report.summary;
  std::string text = describe_target(summary.settings) + "\n\n" + describe_causes(report) + "\n";
  for (const Reproducer* finding : report.findings())
    text += describe_finding(*finding, report.path_of(*finding)) + "\n";
  return text + describe_arguments(summary) + describe_search(summary, NoteDetail::kAll) +
         count_untested(summary);
}

std::string denylist_page(const Report& report) {
  std::set<std::string> names;
  for (const Reproducer& finding : report.summary.findings) names.insert(finding.op);
  std::string text;
  for (const std::string& name : names) text += one_line(name) + "\n";
  return text;
}

}  // namespace layoutfuzz
