#include "reports/formats/site_json.h"

#include <fstream>

#include "support/escape.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kLinesBefore = 3;
constexpr std::int64_t kLinesAfter = 2;
constexpr std::size_t kLongestLine = 200;

Json access_to_json(const StrayAccess& access) {
  Json json{{"store", access.is_store}};
  if (!access.tensor.empty()) json.update({{"tensor", access.tensor}, {"used", access.used}});
  if (access.intended) json.update({{"intended", *access.intended}, {"index", access.index}});
  return json;
}

StrayAccess access_from_json(const Json& json) {
  StrayAccess access{.is_store = required_as<bool>(json, "store"),
                     .tensor = optional_as<std::string>(json, "tensor", ""),
                     .used = optional_as<std::int64_t>(json, "used", 0),
                     .index = optional_as<Dims>(json, "index", {})};
  if (json.contains("intended")) access.intended = required_as<std::int64_t>(json, "intended");
  return access;
}

void read_excerpt(Site& site) {
  std::ifstream file(site.file);
  const std::int64_t first = std::max<std::int64_t>(site.line - kLinesBefore, 1);
  std::string text;
  for (std::int64_t line = 1; line <= site.line + kLinesAfter && std::getline(file, text); ++line) {
    text.erase(text.find_last_not_of(" \t\r") + 1);
    if (line >= first) site.excerpt.push_back(shortened(text, kLongestLine));
  }
  if (!site.excerpt.empty()) site.excerpt_line = first;
}

}  // namespace

Json to_json(const Site& site) {
  Json json{{"file", site.file}, {"line", site.line}, {"function", site.function}};
  if (site.access) json["access"] = access_to_json(*site.access);
  if (!site.excerpt.empty())
    json["excerpt"] = {{"line", site.excerpt_line}, {"text", site.excerpt}};
  return json;
}

Site site_from_json(const Json& json) {
  const auto line_in = [](const Json& object) {
    return within("line", [&] { return integer_between(required(object, "line"), 0, INT32_MAX); });
  };
  Site site{required_as<std::string>(json, "file"), line_in(json),
            optional_as<std::string>(json, "function", "")};
  if (json.contains("access"))
    site.access = within("access", [&] { return access_from_json(json["access"]); });
  if (!json.contains("excerpt")) return site;
  within("excerpt", [&] {
    site.excerpt_line = line_in(json["excerpt"]);
    site.excerpt = required_as<std::vector<std::string>>(json["excerpt"], "text");
  });
  return site;
}

void make_portable(Site& site) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (site.excerpt.empty() && fs::is_regular_file(site.file, ignored)) read_excerpt(site);
  const fs::path path = fs::path(site.file).lexically_normal();
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  site.file = relative.empty() || *relative.begin() == ".." ? path : relative;
  for (const std::string_view packages : {"site-packages/", "dist-packages/"}) {
    if (const std::size_t at = site.file.rfind(packages); at != std::string::npos)
      site.file.erase(0, at + packages.size());
  }
}

}  // namespace layoutfuzz
