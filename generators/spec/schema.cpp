#include "generators/spec/schema.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Renumbers the tensors of an argument as they are moved into `call`.
Value move_tensors(const Value& value, const Call& given, Call& call) {
  if (const auto* tensor = value.get_if<TensorRef>()) {
    call.tensors.push_back(given.tensors[tensor->index]);
    call.tensors.back().argument = call.arguments.size();
    return TensorRef{call.tensors.size() - 1};
  }
  if (!value.is<Value::List>()) return value;
  Value::List items;
  for (const Value& item : value.list()) items.push_back(move_tensors(item, given, call));
  return items;
}

std::shared_ptr<const Enlargement> reordered_enlargement(const Call& given, const Call& call) {
  auto enlargement = std::make_shared<Enlargement>(*given.enlargement);
  for (std::size_t to = 0; to < call.tensors.size(); ++to) {
    const std::size_t from = given.tensor_labelled(call.label_of(to)).value();
    enlargement->rehearsal.tensors[to] = given.enlargement->rehearsal.tensors[from];
    enlargement->full.tensors[to] = given.enlargement->full.tensors[from];
  }
  return enlargement;
}

}  // namespace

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

Call in_schema_order(const Schema& schema, const Call& given) {
  Call call{.storages = given.storages,
            .fresh_fill = given.fresh_fill,
            .tuning = given.tuning,
            .mode = given.mode};
  std::vector<std::string> names;
  for (const Parameter& parameter : schema.parameters) names.push_back(parameter.name);
  for (const Argument& argument : given.arguments) {
    if (schema.find(argument.name) != nullptr) continue;
    throw InputError(fmt::format("{} has no argument '{}'{} (it takes {})", schema.name,
                                 argument.name, did_you_mean(argument.name, names), join(names)));
  }
  for (const Parameter& parameter : schema.parameters) {
    const Value* value = given.find(parameter.name);
    if (value == nullptr && !parameter.default_value && !parameter.is_optional()) {
      throw InputError(
          fmt::format("the argument '{}' of {} is missing", parameter.name, schema.name));
    }
    Value moved = value != nullptr ? move_tensors(*value, given, call)
                                   : parameter.default_value.value_or(Value());
    call.arguments.push_back({parameter.name, std::move(moved)});
  }
  if (given.enlargement) call.enlargement = reordered_enlargement(given, call);
  return call;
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
