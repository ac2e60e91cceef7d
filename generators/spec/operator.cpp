#include "generators/spec/operator.h"

#include <algorithm>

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

bool Operator::returns_indices() const {
  return std::ranges::any_of(results,
                             [](const auto& each) { return !each.second.below.is_none(); });
}

}  // namespace layoutfuzz
