#include "generators/draw/sentinels.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "generators/case/contents.h"

namespace layoutfuzz {
namespace {

// A bound such as -x[0] is -1 only while the tensor is small.
bool is_fixed_number(const Operator& op, const Expression& expression, int depth = 0) {
  constexpr int kDeepest = 16;
  if (expression.kind == Expression::Kind::kName) {
    const auto variable = op.variables.find(expression.name);
    return depth < kDeepest && variable != op.variables.end() &&
           is_fixed_number(op, variable->second, depth + 1);
  }
  return expression.kind != Expression::Kind::kCall &&
         std::ranges::all_of(expression.operands, [&](const Expression& operand) {
           return is_fixed_number(op, operand, depth);
         });
}

}  // namespace

std::optional<std::int64_t> sentinel_of(const Problem& problem, std::size_t tensor) {
  const ValueRule& rule = problem.rules[tensor];
  if (is_inexact(problem.call.tensors[tensor].dtype) || !rule.required.empty() || rule.example)
    return std::nullopt;
  if (rule.padding) {
    const bool is_whole = std::abs(*rule.padding) < 0x1p53;
    return is_whole ? std::optional(static_cast<std::int64_t>(*rule.padding)) : std::nullopt;
  }
  const auto is_other_negative = [](double choice) { return choice < 0 && choice != -1; };
  const bool only_minus_one =
      rule.choices.empty()
          ? rule.min == -1 && is_fixed_number(*problem.op, problem.spec_of(tensor).min)
          : std::ranges::count(rule.choices, -1) != 0 &&
                std::ranges::none_of(rule.choices, is_other_negative);
  return only_minus_one ? std::optional<std::int64_t>(-1) : std::nullopt;
}

std::shared_ptr<const Bytes> redrawn_around_sentinel(const Problem& problem, std::size_t tensor) {
  Tensor kept = problem.call.tensors[tensor];
  const ValueRule& rule = problem.rules[tensor];
  const std::optional<std::int64_t> sentinel = sentinel_of(problem, tensor);
  if (!sentinel || rule.padding || !kept.values || !contains_value(kept, *sentinel))
    return redrawn_values(kept, rule, tensor);
  ValueWriter writer(kept);
  bool is_repeat = false;
  for (std::int64_t i = 0; rule.unique && i < kept.layout.numel(); ++i) {
    if (kept.at(i).real() == static_cast<double>(*sentinel) && std::exchange(is_repeat, true))
      writer.set(i, 0);
  }
  ValueRule around = rule;
  around.padding = *sentinel;
  around.min = 0;
  kept.values = redrawn_values(kept, around, tensor);
  return obeys(kept, rule) ? kept.values : redrawn_values(kept, rule, tensor);
}

}  // namespace layoutfuzz
