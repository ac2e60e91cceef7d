#include "tools/cli/config_file.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "support/text.h"
#include "support/text_file.h"
#include "tools/cli/option_table.h"
#include "tools/cli/option_values.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr int kConfigVersion = 1;

// Those of every command that takes a config file.
std::set<std::string> configurable_options() {
  std::set<std::string> names;
  for (const Subcommand& command : option_table()) {
    if (std::ranges::count(command.options, kConfigOption, &Option::name) == 0) continue;
    for (const Option& option : command.options) {
      if (!option.is_positional() && option.name != kConfigOption) names.insert(option.name);
    }
  }
  return names;
}

// "max_elements", "max-elements", "op" and "ops" all name their flag.
std::string option_of(const std::string& key) {
  static const std::set<std::string> options = configurable_options();
  const std::string flag = "--" + join(split(key, "-_"), "-");
  for (const std::string& spelling : {flag, flag.substr(0, flag.find_last_not_of('s') + 1)}) {
    if (options.contains(spelling)) return spelling;
  }
  std::vector<std::string> keys{"targets"};
  for (const std::string& option : options) keys.push_back(join(split(option, "-"), "_"));
  const std::string hint = did_you_mean(key, keys);
  throw InputError(
      fmt::format("unknown key '{}'{}", key, hint.empty() ? "; the keys are " + join(keys) : hint));
}

ConfigValues values_of(const Json& object, const Origin& origin) {
  ConfigValues values;
  for (const auto& item : object.items()) {
    const std::string option = within(origin.label, [&] { return option_of(item.key()); });
    const std::string label = origin.label + ": " + item.key();
    if (values.contains(option))
      throw InputError(
          fmt::format("{}: another key already stands for {}; keep one", label, option));
    if (!item.value().is_null()) values[option] = {item.value(), {label, origin.folder}};
  }
  return values;
}

// Fit to name a folder: "py:kernels.py:softmax" gives "softmax".
std::string default_name(const std::string& target) {
  const std::vector<std::string> parts = split(target, ":/");
  return parts.empty() ? "" : parts.back();
}

std::string text_of(const Json& json) {
  if (json.is_structured() || json.is_null())
    throw InputError("expected a word or a number, not " + dump_json(json).substr(0, 40));
  if (json.is_number_float()) {  // 1e6 and 3.0 are whole numbers.
    const double number = json;
    if (std::abs(number) < 0x1p53 && number == std::trunc(number))
      return std::to_string(static_cast<std::int64_t>(number));
  }
  if (!json.is_string()) return dump_json(json);
  const auto text = json.get<std::string>();
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string::npos) throw InputError("is empty; give a value or remove the key");
  return text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

void store_one(const Json& json, const Origin& origin, const Option& option, RunConfig& config) {
  if (json.is_object() && option.store_object != nullptr)
    return option.store_object(config, json, origin);
  std::string text = text_of(json);
  if (option.is<option_kind::Path>()) text = path_from(origin.folder, text);
  if (option.is<option_kind::Code>()) text = code_from(origin.folder, text);
  option.store(config, text);
}

ConfigEntry read_entry(Json own, const Json& top, const Origin& origin,
                       const std::vector<ConfigEntry>& earlier) {
  ConfigEntry entry;
  within(origin.label, [&] {
    if (own.is_string()) own = {{"target", own}};
    if (!own.is_object()) throw InputError(R"(expected an object, as in {"target": "aten"})");
    const bool inherits = top.contains("target") && !own.contains("target");
    entry.target = required_as<std::string>(inherits ? top : own, "target");
    entry.name = optional_as(own, "name", default_name(entry.target));
    if (entry.name.empty() || entry.name[0] == '.' || entry.name.find('/') != std::string::npos)
      throw InputError("name: '" + entry.name + "' cannot name a folder; use a plain word");
    if (std::ranges::count(earlier, entry.name, &ConfigEntry::name) != 0)
      throw InputError("two targets are named '" + entry.name + "'; give each its own \"name\"");
  });
  own.erase("name");
  entry.own = values_of(own, origin);
  return entry;
}

}  // namespace

void ConfigValue::store(const Option& option, RunConfig& config) const {
  within(origin.label, [&] {
    if (option.is<option_kind::Flag>()) {
      if (!json.is_boolean()) throw InputError("expected true or false, without quotes");
      if (json == true) option.store(config, "");
    } else if (json.is_array() && option.repeats()) {
      for (const Json& item : json) store_one(item, origin, option, config);
    } else if (json.is_array() && option.is<option_kind::List>()) {
      option.store(config, join(word_list(json), ","));
    } else {
      store_one(json, origin, option, config);
    }
  });
}

fs::path ConfigValue::as_path() const {
  return within(origin.label, [&] { return path_from(origin.folder, text_of(json)); });
}

ConfigFile read_config_file(const fs::path& file) {
  const bool is_piped = file == "-";
  const Origin top{is_piped ? "standard input" : file.string(), file.parent_path()};
  const std::string bytes = read_file_bytes(is_piped ? "/dev/stdin" : file);
  Json json = within(top.label, [&] { return parse_json(bytes); });
  const Json listed = within(top.label, [&] {
    if (!json.is_object()) throw InputError(R"(expected an object, as in {"target": "aten"})");
    if (json.value("format_version", Json(kConfigVersion)) != kConfigVersion)
      throw InputError("format_version: this layoutfuzz reads only version 1");
    if (json.contains("targets") && (!json["targets"].is_array() || json["targets"].empty()))
      throw InputError(R"(targets: expected a list, as in [{"target": "aten"}])");
    return json.value("targets", Json::array());
  });
  for (const char* key : {"targets", "format_version", "$schema"}) json.erase(key);
  ConfigFile config{.shared = values_of(json, top)};
  for (const Json& own : listed) {
    const std::string label = fmt::format("{}: targets[{}]", top.label, config.targets.size());
    config.targets.push_back(read_entry(own, json, {label, top.folder}, config.targets));
  }
  return config;
}

}  // namespace layoutfuzz
