#include "tools/cli/target_options.h"

#include "generators/spec/target_name.h"
#include "support/text.h"
#include "tools/cli/config_file.h"

namespace layoutfuzz {
namespace {

void set_variable(Json& variables, const std::string& name, const Json& value) {
  if (name.empty() || name.find_first_of("= ") != std::string::npos || value.is_structured())
    throw InputError("'" + name + "': write each variable as NAME=VALUE");
  for (const char* end : {"_token", "_secret", "_password", "_api_key", "_access_key"}) {
    if (!lowercase("_" + name).ends_with(end)) continue;
    throw InputError(
        name + " looks like a secret, and reproducers would record it; export it in the shell");
  }
  variables[name] = value.is_string()    ? value.get<std::string>()
                    : value.is_boolean() ? (value == true ? "1" : "0")
                    : value.is_null()    ? ""
                                         : dump_json(value);
}

void declare_variables(Subcommand& command, const std::string& name, const std::string& help,
                       Json& given) {
  const std::string key = join(split(name, "-"), "_");
  command.repeated(name, "NAME=VALUE", help, [&given, key](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) throw InputError("'" + text + "' should read NAME=VALUE");
    set_variable(given[key], text.substr(0, equals), text.substr(equals + 1));
  });
  command.accepts_objects([&given, key](const Json& variables, const ConfigPlace&) {
    for (const auto& item : variables.items()) set_variable(given[key], item.key(), item.value());
  });
}

}  // namespace

void TargetOptions::declare(Subcommand& command) {
  command.option("--target", "T", kTargetForms,
                 [this](const std::string& text) { given_["target"] = text; });
  command.option("--device", "D", "cpu (the default), cuda, cuda:1, or a vendor's device",
                 [this](const std::string& text) { given_["device"] = lowercase(text); });
  // tools/cli/suite.cpp has read it before any handler runs.
  command.option("--config", "FILE",
                 "A suite in JSON, whose keys are these flags; flags override it",
                 [](const std::string&) {});
  declare_specs(command);
  declare_routes(command);
  command.option("--timeout", "10s", "The longest that one call may take",
                 [this](const std::string& text) { given_["timeout"] = parse_duration(text); });
  command.number("--threads", "Threads in each worker (default 1)", 1, 1024,
                 [this](std::int64_t count) { given_["threads"] = count; });
  command.repeated(
      "--tolerance", "OP:DTYPE=RTOL,ATOL", "Replace the computed error bound",
      [this](const std::string& text) { tolerances_.push_back(parse_tolerance(text)); });
  command.accepts_objects([this](const Json& json, const ConfigPlace&) {
    tolerances_.push_back(tolerance_from_json(json));
  });
  command.flag("--strict", "Report a refusal, and any lazy bit that is ignored, as a finding",
               strict_);
  command.option("--autotune", "pinned|native",
                 "Pin one configuration for each case (the default), or let the tuner choose",
                 [this](const std::string& text) {
                   if (text != "pinned" && text != "native")
                     throw InputError("expected pinned or native, not '" + text + "'");
                   given_["autotune"] = text;
                 });
}

void TargetOptions::declare_specs(Subcommand& command) {
  command.repeated(
      "--spec", "FILE", "Specs of your own operators", [this](const std::string& file) {
        add_specs(read_json_file(file), {file, std::filesystem::path(file).parent_path()});
        files_.emplace_back(file);
      });
  command.accepts_objects(std::bind_front(&TargetOptions::add_specs, this));
  command.repeated("--ops-from", "FILE",
                   "Only the operators in a list, or in a file of `op = backend` lines",
                   [this](const std::string& file) {
                     std::ranges::move(read_operator_list(file), std::back_inserter(listed_));
                     files_.emplace_back(file);
                   });
  command.option("--route", "BACKEND", "Only those that the --ops-from file routes to this backend",
                 [this](const std::string& text) { route_ = text; });
}

void TargetOptions::declare_routes(Subcommand& command) {
  command.repeated("--import", "MODULE", "A Python module to import before torch",
                   [this](const std::string& text) { given_["imports"].push_back(text); });
  declare_variables(command, "--env", "Set a variable before the imports; reproducers record it",
                    given_);
  command.repeated("--native-import", "MODULE",
                   "As --import, in a second process that runs the vendor's native kernels",
                   [this](const std::string& text) { given_["native_imports"].push_back(text); });
  declare_variables(command, "--native-env", "As --env, in that second process", given_);
}

// A reference's file is looked for beside the spec, then in the working directory.
void TargetOptions::add_specs(Json specs, const ConfigPlace& place) {
  if (!specs.is_array()) specs = Json::array({specs});
  for (Json& spec : specs) {
    if (!spec.contains("reference") || !spec["reference"].is_string()) continue;
    const std::string beside = target_from(place.folder, spec["reference"]);
    if (std::filesystem::exists(parse_target_name(beside).file())) spec["reference"] = beside;
  }
  specs_.emplace_back(std::move(specs), place.label);
}

Settings TargetOptions::settings(Settings base) const {
  base.strict = base.strict || strict_;
  base.tolerances.insert(base.tolerances.end(), tolerances_.begin(), tolerances_.end());
  Json merged = to_json(base);
  merged.update(given_, /*merge_objects=*/true);
  Settings settings = settings_from_json(merged);
  if (settings.target.empty())
    throw InputError(fmt::format(
        R"(say with --target, or "target" in a config file, what to test: {})", kTargetForms));
  return settings;
}

std::vector<std::string> Specs::listed_names() const {
  std::vector<std::string> names;
  for (const ListedOperator& each : listed) names.push_back(each.name);
  return names;
}

Specs TargetOptions::specs() const {
  Specs specs;
  specs.add_bundled_specs();
  for (const auto& [json, source] : specs_) specs.add_specs(json, source);
  specs.listed = route_.empty() ? listed_ : routed_to(route_, listed_);
  return specs;
}

}  // namespace layoutfuzz
