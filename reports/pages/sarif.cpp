#include <fstream>

#include "generators/spec/target_name.h"
#include "reports/formats/environment.h"
#include "reports/formats/title.h"
#include "reports/pages/pages.h"
#include "reports/render/digest.h"
#include "reports/render/finding_text.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxMessageBytes = 4000;
constexpr std::size_t kMostResults = 25'000;  // GitHub refuses a file with more.

// Even in plain text, SARIF reads {0} as a placeholder and [text](uri) as a link.
Json message_of(const std::string& text) {
  const std::string braced =
      replace_all(replace_all(shortened(text, kMaxMessageBytes), "{", "{{"), "}", "}}");
  return {{"text", replace_all(braced, "](", "] (")}};
}

// Code scanning wants paths relative to the repository, which is where a report is made.
std::string uri_of(fs::path path) {
  std::error_code ignored;
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  if (path.is_absolute() && !relative.empty() && *relative.begin() != "..") path = relative;
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const char letter : path.lexically_normal().string()) {
    const int byte = static_cast<unsigned char>(letter);
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/._-").find(letter) != std::string_view::npos;
    uri += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// GitHub asks for all four bounds. A line whose text is unknown is marked at its start.
Json place_of(const fs::path& file, std::int64_t line, const std::string& text = "") {
  const std::size_t indent = std::min(text.find_first_not_of(" \t"), text.size());
  Json region{{"startLine", std::max<std::int64_t>(line, 1)},
              {"startColumn", indent + 1},
              {"endLine", std::max<std::int64_t>(line, 1)},
              {"endColumn", std::max(text.size(), indent + 1) + 1}};
  if (!text.empty()) region["snippet"] = {{"text", printable(text.substr(indent))}};
  return {{"artifactLocation", {{"uri", uri_of(file)}}}, {"region", region}};
}

// An installed package's file is named from the package on, and its repository may keep that
// deeper.
Json place_of(const Site& site) {
  fs::path file = expand_home(site.file);
  std::error_code ignored;
  for (const fs::path folder : {"src", "python"}) {
    if (!fs::exists(file, ignored) && fs::exists(folder / file, ignored)) file = folder / file;
  }
  const std::int64_t at = site.line - site.excerpt_line;
  return place_of(file, site.line,
                  at >= 0 && at < std::ssize(site.excerpt) ? site.excerpt[at] : "");
}

int line_defining(const std::string& name, const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return 1;
  std::ifstream file(path);
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    const std::vector<std::string> words = split(line, " \t(:=");
    const bool is_definition = words.size() > 1 && (words[0] == "def" || words[0] == "class");
    if (is_definition ? words[1] == name : line.starts_with(name + " =")) return number;
  }
  return 1;
}

// The kernel's definition, for a target that names a Python file; else null.
Json kernel_place(const std::string& target) {
  const TargetName name = parse_target_name(target);
  const fs::path file = name.file();
  if (file.extension() != ".py") return nullptr;
  return place_of(file, line_defining(name.member.substr(0, name.member.find('.')), file));
}

Json rules() {
  Json list = Json::array();
  for (int index = 0; index < kKindCount; ++index) {
    const auto kind = static_cast<Kind>(index);
    const std::string what = "A kernel " + meaning_of(kind);
    list.push_back(
        {{"id", name_of(kind)},
         {"name", name_of(kind)},
         {"shortDescription", message_of(what)},
         {"fullDescription",
          message_of(what + " on an input that layoutfuzz generated, shrank and confirmed.")},
         {"help",
          message_of("The message has the smallest input that fails. `layoutfuzz replay` runs its "
                     "reproducer again, and `layoutfuzz export` makes a script of it.")},
         {"defaultConfiguration", {{"level", "error"}}}});
  }
  return list;
}

Json result_of(const Reproducer& finding, const ReportedCause& cause, const fs::path& file) {
  const Json kernel =
      finding.site() != nullptr
          ? place_of(*finding.site())
          : kernel_place(finding.definition.is_object()
                             ? finding.definition.value("/spec/callable"_json_pointer,
                                                        finding.settings.target)
                             : finding.settings.target);
  const Json location{
      {"physicalLocation", kernel.is_null() ? place_of(file, 1) : kernel},
      {"logicalLocations", Json::array({{{"name", finding.op}, {"kind", "function"}}})}};
  const Severity severity = severity_of(finding);
  Json result{{"ruleId", name_of(finding.kind)},
              {"ruleIndex", static_cast<int>(finding.kind)},
              {"level", severity == Severity::kLow ? "warning" : "error"},
              {"message", message_of(title_of(finding) + ".\n" + describe_finding(finding, file))},
              {"locations", Json::array({location})},
              // GitHub matches alerts by this key alone, and all findings may share one line.
              {"partialFingerprints",
               {{"primaryLocationLineHash", label_within(finding.part, finding.id())}}},
              {"properties",
               {{"trigger", finding.trigger.text()},
                {"reproducer", uri_of(file)},
                {"cause", cause.id},
                {"severity", name_of(severity)}}}};
  if (cause.change != Change::kNotCompared)
    result["baselineState"] = cause.change == Change::kNew      ? "new"
                              : cause.change == Change::kSpread ? "updated"
                                                                : "unchanged";
  return result;
}

}  // namespace

std::string sarif_page(const Report& report) {
  const Summary& summary = report.summary;
  Json results = Json::array();
  for (const ReportedCause& cause : report.causes) {
    for (const Reproducer* finding : cause.findings) {
      if (results.size() < kMostResults)
        results.push_back(result_of(*finding, cause, report.path_of(*finding)));
    }
  }
  const bool is_tested = !results.empty() || summary.total().has_real_pass();
  const Json driver{{"name", "layoutfuzz"}, {"version", layoutfuzz_version()}, {"rules", rules()}};
  const Json run{
      {"tool", {{"driver", driver}}},
      {"invocations", Json::array({{{"executionSuccessful", summary.finished && is_tested}}})},
      {"results", results}};
  return dump_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}},
                   2) +
         "\n";
}

}  // namespace layoutfuzz
