#include <algorithm>

#include "reports/pages/pages.h"
#include "reports/render/campaign_text.h"
#include "reports/render/digest.h"
#include "reports/render/finding_text.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kMaxFindingBytes = 8000;

std::string attribute(const char* name, const std::string& value) {
  return fmt::format(R"( {}="{}")", name, xml_text(one_line(value)));
}

std::string time_attribute(double seconds) {
  return attribute("time", fmt::format("{:.3f}", seconds));
}

// One element for all findings: most readers show only the first failure of a test.
std::string failure_of(const OperatorDigest& digest, const std::filesystem::path& folder) {
  std::vector<std::string> titles;
  std::vector<std::string> details;
  for (const Reproducer* finding : digest.findings) {
    titles.push_back(fmt::format("{} ({})", name_of(finding->kind), finding->trigger.text()));
    details.push_back(
        shortened(describe_finding(*finding, folder / file_of(*finding)), kMaxFindingBytes));
  }
  return fmt::format("      <failure{}{}>{}</failure>\n",
                     attribute("type", name_of(digest.findings[0]->kind)),
                     attribute("message", join(titles, "; ")), xml_text(join(details, "\n")));
}

std::string body_of(const OperatorDigest& digest, const std::filesystem::path& folder) {
  std::string body;
  if (!digest.findings.empty()) body = failure_of(digest, folder);
  if (!digest.is_tested()) {
    const std::string why = digest.notes.empty() ? "" : ": " + digest.notes[0]->reason;
    body = fmt::format("      <skipped{}/>\n", attribute("message", digest.standing() + why));
  }
  std::string output =
      digest.record == nullptr ? "" : describe_outcomes(digest.record->tally) + "\n";
  for (const Note* note : digest.notes)
    output += fmt::format("{} x{}: {}\n", note->kind_name(), note->count, one_line(note->reason));
  return fmt::format("{}      <system-out>{}</system-out>\n", body, xml_text(output));
}

std::vector<std::string> worst_first(const std::map<std::string, OperatorDigest>& digests,
                                     const Report& report) {
  std::vector<std::string> names;
  for (const Reproducer* finding : report.findings()) {
    if (std::ranges::count(names, finding->label()) == 0) names.push_back(finding->label());
  }
  for (const auto& [name, digest] : digests) {
    if (digest.findings.empty()) names.push_back(name);
  }
  return names;
}

}  // namespace

std::string junit_page(const Report& report) {
  const Summary& summary = report.summary;
  const std::map<std::string, OperatorDigest> digests = digest_operators(summary);
  const std::string suite = describe_target(summary.settings);
  std::string cases;
  int failures = 0;
  int skipped = 0;
  for (const std::string& name : worst_first(digests, report)) {
    const OperatorDigest& digest = digests.at(name);
    failures += digest.findings.empty() ? 0 : 1;
    skipped += digest.is_tested() ? 0 : 1;
    cases += fmt::format("    <testcase{}{}{}>\n{}    </testcase>\n", attribute("classname", suite),
                         attribute("name", name),
                         time_attribute(digest.record == nullptr ? 0 : digest.record->seconds),
                         body_of(digest, report.folder));
  }
  const std::string counts =
      fmt::format(R"( tests="{}" failures="{}" errors="0"{})", digests.size(), failures,
                  time_attribute(summary.search_seconds));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"layoutfuzz\"{}>\n  "
      "<testsuite{}{} skipped=\"{}\">\n{}    <system-out>{}</system-out>\n  "
      "</testsuite>\n</testsuites>\n",
      counts, attribute("name", suite), counts, skipped, cases,
      xml_text(describe_causes(report) + describe_counts(summary) + "\n" +
               describe_environment(summary.environment)));
}

}  // namespace layoutfuzz
