#include "generators/spec/operator.h"

#include <algorithm>

#include "generators/spec/target_name.h"

namespace layoutfuzz {

std::optional<std::size_t> Operator::first_tensor() const {
  const auto first = std::ranges::find_if(
      draw_order, [&](std::size_t index) { return schema.parameters[index].is_tensor(); });
  return first == draw_order.end() ? std::nullopt : std::optional(*first);
}

bool Operator::infers_gradients() const {
  return std::ranges::any_of(
      arguments, [](const ArgumentSpec& argument) { return argument.gradient_of.has_value(); });
}

bool Operator::has_example() const {
  return std::ranges::any_of(
      arguments, [](const ArgumentSpec& argument) { return argument.example.has_value(); });
}

bool Operator::has_derived_arguments() const {
  return std::ranges::any_of(arguments, [](const ArgumentSpec& argument) {
    return argument.shaped_by_result || !argument.derived_from.empty();
  });
}

std::string Operator::target_within(const std::string& target) const {
  if (!is_collection(target)) return target;
  if (!callable.empty()) return callable;
  return is_aten() ? "aten" : "ops:" + name().substr(0, name().find("::"));
}

bool Operator::ignores_result(std::size_t index) const {
  const auto rule = results.find(index);
  return rule != results.end() && rule->second.ignore.kind == Expression::Kind::kLiteral &&
         rule->second.ignore.literal.truthy();
}

bool Operator::returns_indices() const {
  return std::ranges::any_of(results,
                             [](const auto& each) { return !each.second.below.is_none(); });
}

}  // namespace layoutfuzz
