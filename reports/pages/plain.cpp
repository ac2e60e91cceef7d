#include "reports/pages/pages.h"
#include "reports/render/digest.h"
#include "reports/render/text_report.h"

namespace layoutfuzz {

std::string text_page(const Summary& summary, const std::filesystem::path& folder) {
  std::string text = describe_target(summary.settings) + "\n\n";
  for (const Reproducer& finding : summary.findings)
    text += describe_finding(finding, folder / file_of(finding)) + "\n";
  return text + describe_campaign(summary, NoteDetail::kAll);
}

std::string denylist_page(const Summary& summary, const std::filesystem::path&) {
  std::string text;
  for (const auto& [name, digest] : digest_operators(summary)) {
    if (!digest.findings.empty()) text += one_line(name) + "\n";
  }
  return text;
}

}  // namespace layoutfuzz
