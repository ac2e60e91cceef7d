#include "generators/trigger/value_trigger.h"

#include <algorithm>

#include "generators/case/contents.h"

namespace layoutfuzz {
namespace {

// Counting would not do: on a long tensor it is large itself.
bool fails_with_ordinary_floats(const Editor& editor, const Case& minimal, std::size_t index) {
  const ValueRule rule = editor.problem_of(minimal.call).rules[index];
  for (const ValueStyle style :
       {ValueStyle::kDistinct, ValueStyle::kPositive, ValueStyle::kNegative, ValueStyle::kTies}) {
    const auto form = editor.apply_to_last(minimal, [&](Call& edited) {
      Tensor& tensor = edited.tensors[index];
      tensor.values = draw_values(tensor.dtype, tensor.layout.sizes, rule, style, index);
    });
    if (form && editor.fails(*form)) return true;
  }
  return false;
}

std::optional<Property> magnitude_needed(const Editor& editor, const Case& minimal,
                                         std::size_t index, bool needs_ties) {
  const Tensor& tensor = minimal.call.tensors[index];
  const auto fails_when_counting = [&] {
    return editor.failing_form(editor.apply(minimal, editor.counting_in(index)), needs_ties);
  };
  if (has_large_integers(tensor))
    return fails_when_counting() ? std::nullopt : std::optional(Property::kLarge);
  if (has_non_finite(tensor) || editor.op().is_own_reference()) return std::nullopt;
  if (has_extreme_floats(tensor)) {
    if (fails_with_ordinary_floats(editor, minimal, index)) return std::nullopt;
    return has_large_floats(tensor) ? Property::kLarge : Property::kTiny;
  }
  if (!has_full_mantissa(tensor)) return std::nullopt;
  const auto rounded = editor.apply(minimal, [&](Call& edited) {
    retype_tensor(edited.tensors[index], DType::kBFloat16);
    retype_tensor(edited.tensors[index], tensor.dtype);
  });
  const bool needs_digits = rounded && !editor.fails(*rounded) && !fails_when_counting();
  return needs_digits ? std::optional(Property::kFullMantissa) : std::nullopt;
}

}  // namespace

ValueTrigger find_value_trigger(const Editor& editor, const Case& minimal, std::size_t tensor,
                                bool needs_ties) {
  ValueTrigger trigger;
  if (const auto magnitude = magnitude_needed(editor, minimal, tensor, needs_ties)) {
    trigger = {{*magnitude}, !editor.met_unknown()};
    if (trigger.is_enough) return trigger;
  }
  // The kind whose plainest values fail, where neither counting nor equal values do.
  if (std::ranges::any_of(minimal.call.tensors, has_non_finite) ||
      !editor.needs_its_values(minimal))
    return trigger;
  const auto fails_with = [&](const ValueKind& kind) {
    const std::optional<Case> form = editor.filled(minimal, tensor, kind);
    return form && editor.fails(*form);
  };
  const ValueKind ones{[](double x) { return x == 1; }, 1, 0};
  if (fails_with(ones)) return trigger;
  for (const auto& [kind, property] :
       {std::pair(kNegativeValues, Property::kNegative), std::pair(kZeros, Property::kZero),
        std::pair(kNegativeZeros, Property::kNegativeZero)}) {
    if (!kind.holds_for_any(minimal.call.tensors[tensor])) continue;
    trigger.is_enough = fails_with(kind);
    if (trigger.is_enough || editor.met_unknown()) trigger.properties.push_back(property);
    if (trigger.is_enough) break;
  }
  return trigger;
}

}  // namespace layoutfuzz
