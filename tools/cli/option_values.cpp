#include "tools/cli/option_values.h"

#include <algorithm>
#include <charconv>

#include "generators/draw/fixed_problem.h"
#include "generators/spec/binding.h"
#include "generators/spec/target_name.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

void set_variable(Route& route, const std::string& name, const Json& value) {
  if (name.empty() || name.find_first_of("= ") != std::string::npos || value.is_structured())
    throw InputError("'" + name + "': write each variable as NAME=VALUE");
  for (const char* end : {"_token", "_secret", "_password", "_api_key", "_access_key"}) {
    if (!lowercase("_" + name).ends_with(end)) continue;
    throw InputError(
        name + " looks like a secret, and reproducers would record it; export it in the shell");
  }
  route.env[name] = value.is_string()    ? value.get<std::string>()
                    : value.is_boolean() ? (value == true ? "1" : "0")
                    : value.is_null()    ? ""
                                         : dump_json(value);
}

}  // namespace

bool is_second_of(const std::string& text, const std::string& first, const std::string& second) {
  if (text == first || text == second) return text == second;
  throw InputError(fmt::format("expected {} or {}, not '{}'", first, second, text));
}

Dims parse_shape(const std::string& text) {
  Dims shape;
  for (const std::string& word : split(text, "x, ")) {
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, shape.emplace_back()).ptr != end || shape.back() < 1)
      throw InputError("expected sizes of at least 1, as in 4096x4096, not '" + text + "'");
  }
  if (shape.empty()) throw InputError("expected sizes, as in 4096x4096");
  return shape;
}

std::vector<LayoutClass> parse_timed_layouts(const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const LayoutClass each : kTimedClasses) known.emplace_back(name_of(each));
  std::vector<LayoutClass> layouts;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end())
      throw InputError(fmt::format("'{}' is not one of {}", name, join(known)));
    layouts.push_back(kTimedClasses[found - known.begin()]);
  }
  return layouts;
}

tile::Isa parse_arch(const std::string& text) {
  std::string name = lowercase(text);
  std::erase(name, '_');
  if (name == "sm90" || name == "sm90a" || name == "gmma") return tile::Isa::kGmma;
  if (name == "sm100" || name == "sm100a" || name == "umma") return tile::Isa::kUmma;
  throw InputError("expected sm90 or sm100, not '" + text + "'");
}

ExportForm parse_export_form(const std::string& text) {
  const std::map<std::string, ExportForm> forms{{"python", ExportForm::kPython},
                                                {"pytest", ExportForm::kPytest},
                                                {"issue", ExportForm::kIssue}};
  if (const auto found = forms.find(lowercase(text)); found != forms.end()) return found->second;
  throw InputError("expected python, pytest or issue, not '" + text + "'");
}

CampaignRenderer parse_report_format(const std::string& text) {
  const std::map<std::string, CampaignRenderer> formats{
      {"text", text_page},   {"markdown", markdown_page}, {"html", html_page},
      {"junit", junit_page}, {"sarif", sarif_page},       {"denylist", denylist_page}};
  if (const auto found = formats.find(lowercase(text)); found != formats.end())
    return found->second;
  throw InputError("expected text, markdown, html, junit, sarif or denylist, not '" + text + "'");
}

void add_argument(BenchOptions& options, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("expected ARG=VALUE, not '" + text + "'");
  options.arguments[text.substr(0, equals)] = text.substr(equals + 1);
}

void add_variable(Route& route, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("'" + text + "' should read NAME=VALUE");
  set_variable(route, text.substr(0, equals), text.substr(equals + 1));
}

void add_variables(Route& route, const Json& object) {
  for (const auto& item : object.items()) set_variable(route, item.key(), item.value());
}

void add_reference(TargetOptions& options, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0)
    throw InputError("'" + text + "' should read NAME=py:FILE.py:FUNCTION");
  options.references[text.substr(0, equals)] = text.substr(equals + 1);
}

void add_references(TargetOptions& options, const Json& object, const Origin& origin) {
  for (const auto& item : object.items())
    options.references[item.key()] =
        code_from(origin.folder, required_as<std::string>(object, item.key()));
}

void add_specs(TargetOptions& options, Json specs, const Origin& origin) {
  if (!specs.is_array()) specs = Json::array({specs});
  for (Json& spec : specs) {
    for_each_named_code(spec, [&](const std::string& code) {
      const std::string beside = code_from(origin.folder, code);
      return fs::exists(parse_target_name(beside).file()) ? beside : code;
    });
  }
  options.user_specs.push_back({std::move(specs), origin.label});
}

void add_spec_file(TargetOptions& options, const fs::path& file) {
  add_specs(options, read_json_file(file), {file.string(), file.parent_path()});
  options.files.push_back(file);
}

void add_operator_list(TargetOptions& options, const fs::path& file) {
  std::ranges::move(read_operator_list(file), std::back_inserter(options.listed));
  options.files.push_back(file);
}

std::string path_from(const fs::path& folder, const std::string& path) {
  return (folder / expand_home(path)).lexically_normal().string();
}

std::string code_from(const fs::path& folder, const std::string& code) {
  TargetName name = parse_target_name(code);
  if (name.scheme == Scheme::kNone && code.ends_with(".py")) return path_from(folder, code);
  if (name.scheme == Scheme::kRecorded) return "recorded:" + path_from(folder, name.source);
  if (name.file().empty()) return code;
  name.source = path_from(folder, name.source);
  if (name.file().empty()) name.source.insert(0, "./");  // Or it would name a module.
  return name.text();
}

}  // namespace layoutfuzz
