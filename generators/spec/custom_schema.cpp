#include "generators/spec/custom_schema.h"

#include <algorithm>
#include <set>

#include "generators/spec/expression_json.h"
#include "support/json.h"

namespace layoutfuzz {
namespace {

// A custom operator's tensors are the arguments written as shapes.
bool is_shape(const Expression& expression, const std::set<std::string>& tensors) {
  using enum Expression::Kind;
  const std::string& name = expression.name;
  const std::vector<Expression>& operands = expression.operands;
  const auto is_one = [&](const Expression& operand) { return is_shape(operand, tensors); };
  switch (expression.kind) {
    case kList:
    case kComprehension:
      return true;
    case kName:
      return tensors.contains(name);
    case kSlice:
      return is_one(operands[0]);
    case kConditional:
      return is_one(operands[1]) || is_one(operands[2]);
    case kBinary:
      return (name == "+" || name == "*") && std::ranges::any_of(operands, is_one);
    case kCall:
      if (name == "shape" || name.starts_with("broadcast")) return true;
      return (name == "maybe" || name == "one_of" || name == "replace" || name == "remove" ||
              name == "insert") &&
             std::ranges::any_of(operands, is_one);
    default:
      return false;
  }
}

std::set<std::string> tensor_arguments(const Json& arguments) {
  std::set<std::string> tensors;
  // An argument may take its shape from a later one.
  for (std::size_t before = SIZE_MAX; before != tensors.size();) {
    before = tensors.size();
    for (const auto& item : arguments.items()) {
      const Json& json = item.value();
      const bool is_tensor = within("args." + item.key(), [&] {
        if (json.is_string()) return is_shape(expression_from(json), tensors);
        return json.is_array() ||
               (json.is_object() && !json.contains("value") && !optional_as(json, "scalar", false));
      });
      if (is_tensor) tensors.insert(item.key());
    }
  }
  return tensors;
}

}  // namespace

Schema schema_from_spec(const std::string& name, const Json& arguments) {
  Schema schema{.name = name};
  const std::set<std::string> tensors = tensor_arguments(arguments);
  for (const auto& item : arguments.items()) {
    const Json& json = item.value();
    const bool tensor = tensors.contains(item.key());
    const bool is_list = json.is_object() && optional_as(json, "list", false);
    schema.parameters.push_back(
        {.name = item.key(),
         .type = !tensor   ? "Any"
                 : is_list ? "Tensor[]"
                           : "Tensor",
         .keyword_only = json.is_object() && optional_as(json, "keyword", false)});
  }
  return schema;
}

}  // namespace layoutfuzz
