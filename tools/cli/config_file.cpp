#include "tools/cli/config_file.h"

#include <algorithm>
#include <cmath>

#include "generators/spec/target_name.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

constexpr int kConfigVersion = 1;

// "max_elements", "max-elements", "op" and "ops" all name their flag.
std::string option_of(const std::string& key, const std::vector<std::string>& options) {
  const std::string flag = "--" + join(split(key, "-_"), "-");
  for (const std::string& spelling : {flag, flag.substr(0, flag.find_last_not_of('s') + 1)}) {
    if (std::ranges::count(options, spelling) != 0) return spelling;
  }
  std::vector<std::string> keys{"targets"};
  for (const std::string& option : options) keys.push_back(join(split(option, "-"), "_"));
  const std::string hint = did_you_mean(key, keys);
  throw InputError(
      fmt::format("unknown key '{}'{}", key, hint.empty() ? "; the keys are " + join(keys) : hint));
}

std::vector<ConfigValue> values_of(const Json& object, const ConfigPlace& place,
                                   const std::vector<std::string>& options) {
  std::vector<ConfigValue> values;
  for (const auto& item : object.items()) {
    const std::string option = within(place.label, [&] { return option_of(item.key(), options); });
    const std::string label = place.label + ": " + item.key();
    if (std::ranges::count(values, option, &ConfigValue::option) != 0)
      throw InputError(
          fmt::format("{}: another key already stands for {}; keep one", label, option));
    if (!item.value().is_null()) values.push_back({option, item.value(), {label, place.folder}});
  }
  return values;
}

// Fit to name a folder: "py:kernels.py:softmax" gives "softmax".
std::string default_name(const std::string& target) {
  const std::vector<std::string> parts = split(target, ":/");
  return parts.empty() ? "" : parts.back();
}

std::string path_from(const fs::path& folder, const std::string& path) {
  return (folder / expand_home(path)).lexically_normal().string();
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

void apply_one(const Json& json, const ConfigPlace& place, const DeclaredOption& option) {
  if (json.is_object() && option.handle_object) return option.handle_object(json, place);
  const std::string text = text_of(json);
  const std::string& kind = option.placeholder;
  if (kind == "FILE" || kind == "DIR" || kind == "FILE|DIR")
    return option.handle(path_from(place.folder, text));
  option.handle(kind == "T" || kind == "MODULE" ? target_from(place.folder, text) : text);
}

bool accumulates(const std::string& option) {
  return option == "--env" || option == "--native-env" || option == "--tolerance" ||
         option == "--spec";
}

void apply_value(const ConfigValue& value, const DeclaredOption& option) {
  using enum DeclaredOption::Arity;
  const Json& json = value.json;
  within(value.place.label, [&] {
    if (option.arity == kFlag) {
      if (!json.is_boolean()) throw InputError("expected true or false, without quotes");
      if (json == true) option.handle("");
    } else if (json.is_array() && option.arity == kMany) {
      for (const Json& item : json) apply_one(item, value.place, option);
    } else if (json.is_array() && option.placeholder == "LIST") {
      option.handle(join(word_list(json), ","));
    } else {
      apply_one(json, value.place, option);
    }
  });
}

}  // namespace

ConfigFile::ConfigFile(const fs::path& file, const std::vector<std::string>& options) {
  const bool is_piped = file == "-";
  const ConfigPlace top{is_piped ? "standard input" : file.string(), file.parent_path()};
  const std::string text = read_text_file(is_piped ? "/dev/stdin" : file);
  Json json = within(top.label, [&] { return parse_json(text); });
  const Json listed = within(top.label, [&] {
    if (!json.is_object()) throw InputError(R"(expected an object, as in {"target": "aten"})");
    if (json.value("format_version", Json(kConfigVersion)) != kConfigVersion)
      throw InputError("format_version: this layoutfuzz reads only version 1");
    if (json.contains("targets") && (!json["targets"].is_array() || json["targets"].empty()))
      throw InputError(R"(targets: expected a list, as in [{"target": "aten"}])");
    return json.value("targets", Json::array());
  });
  for (const char* key : {"targets", "format_version", "$schema"}) json.erase(key);
  shared = values_of(json, top, options);
  for (Json own : listed) {
    const ConfigPlace place{fmt::format("{}: targets[{}]", top.label, targets.size()), top.folder};
    ConfigEntry entry;
    within(place.label, [&] {
      if (own.is_string()) own = {{"target", own}};
      if (!own.is_object()) throw InputError(R"(expected an object, as in {"target": "aten"})");
      const bool inherits = json.contains("target") && !own.contains("target");
      entry.target = required_as<std::string>(inherits ? json : own, "target");
      entry.name = optional_as(own, "name", default_name(entry.target));
      if (entry.name.empty() || entry.name[0] == '.' || entry.name.find('/') != std::string::npos)
        throw InputError("name: '" + entry.name + "' cannot name a folder; use a plain word");
      if (std::ranges::count(targets, entry.name, &ConfigEntry::name) != 0)
        throw InputError("two targets are named '" + entry.name + "'; give each its own \"name\"");
    });
    own.erase("name");
    entry.own = values_of(own, place, options);
    targets.push_back(std::move(entry));
  }
}

void configure(const DeclaredOption& option, const ConfigFile& file, const ConfigEntry& entry,
               bool is_typed) {
  std::vector<const ConfigValue*> values;
  for (const auto* layer : {&file.shared, &entry.own}) {
    const auto value = std::ranges::find(*layer, option.name, &ConfigValue::option);
    if (value == layer->end()) continue;
    if (!accumulates(option.name)) values.clear();
    values.push_back(&*value);
  }
  if (is_typed && !accumulates(option.name)) return;
  for (const ConfigValue* value : values) apply_value(*value, option);
}

std::string with_place(const std::string& message, const ConfigFile& file,
                       const ConfigEntry& entry) {
  const auto is_quoted = [&](const Json& word) {
    return word.is_string() &&
           message.find("'" + word.get<std::string>() + "'") != std::string::npos;
  };
  for (const auto* layer : {&entry.own, &file.shared}) {
    for (const ConfigValue& value : *layer) {
      const bool is_checked_late = value.option == "--target" || value.option == "--op";
      if (is_checked_late && std::any_of(value.json.begin(), value.json.end(), is_quoted))
        return value.place.label + ": " + message;
    }
  }
  return message;
}

std::string shared_path(const ConfigFile& file, const std::string& option) {
  const auto value = std::ranges::find(file.shared, option, &ConfigValue::option);
  if (value == file.shared.end()) return "";
  return within(value->place.label,
                [&] { return path_from(value->place.folder, text_of(value->json)); });
}

std::string target_from(const fs::path& folder, const std::string& target) {
  TargetName name = parse_target_name(target);
  if (name.scheme == Scheme::kNone && target.ends_with(".py")) return path_from(folder, target);
  if (name.file().empty()) return target;
  name.source = path_from(folder, name.source);
  if (name.file().empty()) name.source.insert(0, "./");  // Or it would name a module.
  return name.text();
}

}  // namespace layoutfuzz
