#include "generators/spec/schema.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "support/json.h"

namespace layoutfuzz {

std::optional<Value> Parameter::neutral_value() const {
  if (default_value) return default_value;
  if (is_optional()) return Value();
  if (type == "bool") return Value(false);
  return std::nullopt;
}

const Parameter* Schema::find(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

Json to_json(const Schema& schema) {
  Json json{{"name", schema.name}, {"parameters", Json::array()}, {"returns", Json::array()}};
  for (const Parameter& parameter : schema.parameters) {
    Json entry{{"name", parameter.name}, {"type", parameter.type}};
    if (parameter.default_value) entry["default"] = to_json(*parameter.default_value);
    if (parameter.keyword_only) entry["keyword_only"] = true;
    if (parameter.written) entry["written"] = true;
    json["parameters"].push_back(std::move(entry));
  }
  for (const Return& returned : schema.returns) {
    Json entry{{"type", returned.type}};
    if (!returned.aliases.empty()) entry["aliases"] = returned.aliases;
    json["returns"].push_back(std::move(entry));
  }
  if (schema.pointwise) json["pointwise"] = true;
  if (schema.random) json["random"] = true;
  return json;
}

Schema schema_from_json(const Json& json) {
  Schema schema{.name = required_as<std::string>(json, "name"),
                .pointwise = optional_as(json, "pointwise", false),
                .random = optional_as(json, "random", false)};
  for (const Json& entry : required(json, "parameters")) {
    Parameter& parameter = schema.parameters.emplace_back();
    parameter.name = required_as<std::string>(entry, "name");
    parameter.type = required_as<std::string>(entry, "type");
    parameter.keyword_only = optional_as(entry, "keyword_only", false);
    parameter.written = optional_as(entry, "written", false);
    if (entry.contains("default")) parameter.default_value = value_from_json(entry["default"]);
  }
  for (const Json& entry : required(json, "returns")) {
    schema.returns.push_back(
        {required_as<std::string>(entry, "type"), optional_as<std::string>(entry, "aliases", "")});
  }
  return schema;
}

std::string qualified_name(std::string name) {
  for (const std::string_view prefix : {"torch.ops.", "aten."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.ends_with(".default")) name.erase(name.rfind('.'));
  return name.find("::") == std::string::npos ? "aten::" + name : name;
}

}  // namespace layoutfuzz
