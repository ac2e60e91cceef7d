#include <iomanip>

#include "generators/text.h"
#include "reports/digest.h"
#include "reports/pages/pages.h"
#include "reports/text_report.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMaxFindingBytes = 8000;

std::string attribute(const char* name, const std::string& value) {
  return concat(" ", name, "=\"", xml_text(one_line(value)), "\"");
}

std::string time_attribute(double seconds) {
  return attribute("time", concat(std::fixed, std::setprecision(3), seconds));
}

// One element for all findings: most readers show only the first failure of a test.
std::string failure_of(const OperatorDigest& digest, const std::filesystem::path& folder) {
  std::vector<std::string> titles;
  std::vector<std::string> details;
  for (const Reproducer* finding : digest.findings) {
    titles.push_back(concat(name_of(finding->kind), " (", finding->trigger, ")"));
    details.push_back(
        shortened(describe_finding(*finding, folder / file_of(*finding)), kMaxFindingBytes));
  }
  return concat("      <failure", attribute("type", name_of(digest.findings[0]->kind)),
                attribute("message", join(titles, "; ")), ">", xml_text(join(details, "\n")),
                "</failure>\n");
}

std::string body_of(const OperatorDigest& digest, const std::filesystem::path& folder) {
  std::string body;
  if (!digest.findings.empty()) body = failure_of(digest, folder);
  if (!digest.is_tested()) {
    const std::string why = digest.notes.empty() ? "" : ": " + digest.notes[0]->reason;
    body = concat("      <skipped", attribute("message", digest.standing() + why), "/>\n");
  }
  std::string output =
      digest.record == nullptr ? "" : describe_outcomes(digest.record->tally) + "\n";
  for (const Note* note : digest.notes)
    output += concat(note->kind, " x", note->count, ": ", one_line(note->reason), "\n");
  return concat(body, "      <system-out>", xml_text(output), "</system-out>\n");
}

}  // namespace

std::string junit_page(const Summary& summary, const std::filesystem::path& folder) {
  const std::map<std::string, OperatorDigest> digests = digest_operators(summary);
  const std::string suite = describe_target(summary.settings);
  std::string cases;
  int failures = 0;
  int skipped = 0;
  for (const auto& [name, digest] : digests) {
    failures += digest.findings.empty() ? 0 : 1;
    skipped += digest.is_tested() ? 0 : 1;
    cases += concat("    <testcase", attribute("classname", suite), attribute("name", name),
                    time_attribute(digest.record == nullptr ? 0 : digest.record->seconds), ">\n",
                    body_of(digest, folder), "    </testcase>\n");
  }
  const std::string counts = concat(" tests=\"", digests.size(), "\" failures=\"", failures,
                                    "\" errors=\"0\"", time_attribute(summary.search_seconds));
  return concat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"layoutfuzz\"", counts,
      ">\n  <testsuite", attribute("name", suite), counts, " skipped=\"", skipped, "\">\n", cases,
      "    <system-out>",
      xml_text(describe_counts(summary) + "\n" + describe_environment(summary.environment)),
      "</system-out>\n  </testsuite>\n</testsuites>\n");
}

}  // namespace layoutfuzz
