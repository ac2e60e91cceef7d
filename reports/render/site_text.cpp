#include "reports/render/site_text.h"

#include "reports/formats/cause_keys.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownExcerptLines = 12;
constexpr std::size_t kPlaceWidth = 300;

std::string describe_place(const Site& site) {
  return fmt::format("{}:{}{}{}", one_line(site.file, kPlaceWidth), site.line,
                     site.function.empty() ? "" : " in ", one_line(site.function, kPlaceWidth));
}

}  // namespace

std::string describe_access(const Site& site) {
  if (!site.access) return "";
  const StrayAccess& access = *site.access;
  const char* verb = access.is_store ? "writes" : "reads";
  if (access.tensor.empty()) return fmt::format("{} far from every tensor", verb);
  const std::string tensor = one_line(access.tensor, kPlaceWidth);
  const std::string used =
      fmt::format("{} element {} of the storage of {}", verb, access.used, tensor);
  if (!access.intended) return used + ", which it should not touch";
  return fmt::format("{}, but {}[{}] is element {}", used, tensor,
                     shortened(join(access.index), kPlaceWidth), *access.intended);
}

std::vector<std::string> excerpt_lines(const Site& site) {
  std::vector<std::string> lines;
  std::size_t indent = std::string::npos;
  for (const std::string& text : site.excerpt) {
    if (lines.size() == kShownExcerptLines) break;
    lines.push_back(one_line(replace_all(text, "\t", "    "), kPlaceWidth));
    indent = std::min(indent, lines.back().find_first_not_of(' '));
  }
  const std::size_t width = std::to_string(site.excerpt_line + std::ssize(lines)).size();
  std::int64_t number = site.excerpt_line;
  for (std::string& line : lines) {
    line = fmt::format("{} {:>{}} |{}{}", number == site.line ? '>' : ' ', number, width,
                       line.size() > indent ? " " : "", line.substr(std::min(indent, line.size())));
    ++number;
  }
  return lines;
}

std::string whereabouts_of(const Reproducer& finding) {
  const std::string kernels = one_line(join(finding.verdict.kernels), kPlaceWidth);
  if (const Site* site = finding.site())
    return describe_place(*site) + (strays_in_helper(finding) ? "; launches " + kernels : "");
  return kernels.empty() ? "" : "launches " + kernels;
}

}  // namespace layoutfuzz
