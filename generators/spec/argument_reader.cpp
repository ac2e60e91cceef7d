#include "generators/spec/argument_reader.h"

#include <array>

#include "generators/case/case_json.h"
#include "generators/spec/expression_json.h"
#include "generators/spec/names.h"
#include "generators/spec/spec_fields.h"
#include "generators/spec/target_name.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr auto kRoleNames =
    std::to_array<std::string_view>({"input", "mutated", "output", "scratch"});

std::vector<std::string> clauses_from(const Json& json) {
  return json.is_string() ? split(json.get<std::string>(), ",;") : word_list(json);
}

Example example_from(Json json) {
  if (!json.is_object()) throw InputError("expected a tensor, as a reproducer writes one");
  Example example{.shares = optional_as<std::string>(json, "shares", ""),
                  .exact = optional_as(json, "exact", false)};
  for (const char* key : {"shares", "exact"}) json.erase(key);
  const Call call = case_from_json({{"args", {{"example", std::move(json)}}}}).call;
  if (call.tensors.empty()) throw InputError("expected a tensor, as a reproducer writes one");
  example.tensor = call.tensors[0];
  return example;
}

// A bare name here is a dtype in any spelling, even with the capital that elsewhere marks a size.
Expression read_dtype(const Operator& op, const Json& tensor) {
  const Json written = tensor.value("dtype", Json("T"));
  const Expression parsed = within("dtype", [&] { return expression_from(written); });
  const std::string& name = parsed.name;
  const bool is_spelling = parsed.kind == Expression::Kind::kName && name != "T" &&
                           !name.ends_with(kDTypeSuffix) && !op.variables.contains(name) &&
                           op.schema.find(name) == nullptr;
  if (!is_spelling) return checked_expression(op, "dtype", written);
  return parse_expression(within("dtype", [&] { return name_of(parse_dtype(name)); }));
}

// The spec's own builder gives every argument that has no shape or value.
void read_derivation(const Json& spec, const Json& json, bool is_described,
                     ArgumentSpec& argument) {
  const Json& owner = json.contains("from") || is_described ? json : spec;
  if (!owner.contains("from")) return;
  const auto source = required_as<std::string>(owner, "from");
  const Scheme scheme = within("from", [&] { return parse_target_name(source).scheme; });
  argument.derived_from = scheme == Scheme::kPython ? source : qualified_name(source);
  argument.derived_result = optional_as<std::size_t>(json, "from_result", 0);
  argument.shaped_by_builder = argument.is_built() && !is_described;
  const Json more = json.value("from_args", Json::object());
  if (!more.is_object() || (!more.empty() && argument.is_built()))
    throw InputError("from_args: expected values by name, for an ATen operator");
  for (const auto& item : more.items()) {
    argument.derived_with.push_back(
        {item.key(), within("from_args", [&] { return value_from_json(item.value()); })});
  }
}

}  // namespace

ArgumentSpec read_argument(const Operator& op, const Json& spec, const Parameter& parameter,
                           const Json& written) {
  const std::string key = parameter.is_tensor() ? "shape" : "value";
  const Json json = written.is_object() ? written : Json{{key, written}};
  ArgumentSpec argument;
  read_derivation(spec, json, json.contains(key), argument);
  if (!parameter.is_tensor()) {
    refuse_unknown_keys(
        json, {"value", "keyword", "hidden", "optional", "tuple", "scalar", "from", "from_result"});
    if (!argument.shaped_by_builder)
      argument.value = checked_expression(op, key, required(json, key));
    return argument;
  }

  refuse_unknown_keys(
      json, {"shape",       "dtype",         "min",           "max",         "below",    "choices",
             "values",      "unique",        "unique_along",  "sorted",      "nonzero",  "finite",
             "role",        "layout",        "from",          "from_result", "list",     "keyword",
             "may_overlap", "decides_shape", "example",       "padding",     "hidden",   "optional",
             "tuple",       "host",          "columns_below", "matrix",      "from_args"});
  if (!argument.shaped_by_builder)
    argument.value = checked_expression(op, key, required(json, key));
  if (argument.is_built() && parameter.is_list())
    throw InputError("a builder gives single tensors, and this is a list");
  argument.may_overlap = optional_as(json, "may_overlap", false);
  argument.dtype = read_dtype(op, json);
  argument.min = optional_expression(op, json, "min");
  argument.max = optional_expression(op, json, "max");
  argument.below = optional_expression(op, json, "below");
  argument.columns_below = optional_expression(op, json, "columns_below");
  argument.choices = optional_expression(op, json, "choices");
  argument.values = optional_expression(op, json, "values");
  argument.unique_along = optional_expression(op, json, "unique_along");
  argument.padding = optional_expression(op, json, "padding");
  argument.unique = optional_as(json, "unique", false);
  argument.sorted = optional_as(json, "sorted", false);
  argument.nonzero = optional_as(json, "nonzero", false);
  argument.matrix = optional_expression(op, json, "matrix");
  argument.finite = optional_as(json, "finite", json.contains("matrix"));
  if (json.contains("example")) {
    argument.example = within("example", [&] { return example_from(json["example"]); });
    if (!argument.example->shares.empty()) expect_tensor(op, "example", argument.example->shares);
  }
  argument.shaped_by_result = parameter.is_out() && !op.functional.empty();
  const Role by_schema = parameter.is_out()  ? Role::kOutput
                         : parameter.written ? Role::kInOut
                                             : Role::kInput;
  argument.role = enum_from<Role>(json, "role", kRoleNames).value_or(by_schema);
  // Elements that share an address lose their drawn values, for which out= was sized.
  if (optional_as(json, "decides_shape", false) && !op.functional.empty()) {
    argument.contract.forbidden |=
        set_of(LayoutClass::kZeroStride, LayoutClass::kOverlapping, LayoutClass::kSharedStorage);
  }
  // The dispatcher resolves this bit for its operators, so plain kernels are not written for it.
  if (!optional_as(spec, "neg_bit", op.dispatched))
    argument.contract.forbidden |= set_of(LayoutClass::kNeg);
  for (const Json* owner : {&spec, &json}) {
    within("layout", [&] {
      for (const std::string& clause : clauses_from(owner->value("layout", Json::array())))
        argument.contract.add(clause);
    });
  }
  if (const std::string& leader = argument.contract.same_strides_as; !leader.empty())
    expect_tensor(op, "layout", leader);
  return argument;
}

Json implied_spec(const Operator& op, const Parameter& parameter) {
  if (parameter.is_out() && !op.functional.empty()) return nullptr;
  if (parameter.type == "bool") return "bool()";
  if (parameter.default_value) return parameter.default_value->repr();
  if (parameter.is_optional()) return nullptr;
  if (parameter.type == "Scalar") return "scalar()";
  throw InputError(fmt::format("is missing; {} needs this {}", op.name(), parameter.type));
}

}  // namespace layoutfuzz
