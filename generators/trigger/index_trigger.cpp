#include "generators/trigger/index_trigger.h"

#include <algorithm>

#include "generators/case/contents.h"
#include "generators/draw/sentinels.h"

namespace layoutfuzz {
namespace {

// With `least`, or the next values that the rule allows, in place of `value`. Nothing if it stays.
std::optional<Case> replacing(const Editor& editor, const Case& original, std::size_t index,
                              std::int64_t value, std::int64_t least) {
  if (index >= original.call.tensors.size()) return std::nullopt;
  const ValueRule rule = editor.problem_of(original.call).rules[index];
  Tensor tensor = original.call.tensors[index];
  ValueWriter writer(tensor);
  double next = std::max(static_cast<double>(least), rule.min.value_or(-0x1p53));
  for (const double choice : rule.choices) {
    if (choice >= static_cast<double>(least) && choice != static_cast<double>(value)) next = choice;
  }
  auto other = static_cast<std::int64_t>(std::min(next, 0x1p53));
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    if (tensor.at(i).real() != static_cast<double>(value)) continue;
    while (other == value || ((rule.unique || rule.unique_along) && contains_value(tensor, other)))
      ++other;
    write_integer(tensor.dtype, writer.element(i), other);
  }
  if (!obeys(tensor, rule)) return std::nullopt;
  std::optional<Case> edited = editor.apply_to_last(
      original, [&](Call& call) { call.tensors[index].values = tensor.values; });
  return edited && !contains_value(edited->call.tensors[index], value) ? edited : std::nullopt;
}

bool are_bounded_integers(const Editor& editor, const Case& minimal, std::size_t tensor) {
  const ValueRule rule = editor.problem_of(minimal.call).rules[tensor];
  const DType dtype = minimal.call.tensors[tensor].dtype;
  return !is_inexact(dtype) && dtype != DType::kBool && rule.max && rule.required.empty();
}

// One other index may be right by luck, so two must be possible, and pass.
bool only_fails_with(const Editor& editor, const Case& minimal, std::size_t tensor,
                     std::int64_t value, std::initializer_list<std::int64_t> others) {
  const std::optional<Case> roomy = grown(editor, minimal, 3, 2);
  if (!roomy || roomy->call.tensors.size() != minimal.call.tensors.size()) return false;
  std::vector<Case> forms;
  for (const std::int64_t other : others) {
    const auto form = replacing(editor, *roomy, tensor, value, other);
    if (!form || !contains_value(form->call.tensors[tensor], other)) return false;
    forms.push_back(*form);
  }
  return contains_value(roomy->call.tensors[tensor], value) &&
         std::ranges::none_of(
             forms,
             [&](const Case& form) { return editor.failing_form(form, true).has_value(); }) &&
         editor.failing_form(roomy, true);
}

}  // namespace

std::optional<std::int64_t> find_needed_sentinel(const Editor& editor, const Case& minimal,
                                                 const EnlargedCases& enlarged,
                                                 std::size_t tensor) {
  const std::optional<std::int64_t> sentinel = sentinel_of(editor.problem_of(minimal.call), tensor);
  if (!sentinel || !contains_value(minimal.call.tensors[tensor], *sentinel)) return std::nullopt;
  bool passes = false;
  const auto fails_without = [&](const Case& original) {
    const std::optional<Case> form = replacing(editor, original, tensor, *sentinel, 0);
    passes = passes || form;
    return editor.failing_form(form, true).has_value();
  };
  if (fails_without(minimal) || (enlarged.random && fails_without(*enlarged.random)))
    return std::nullopt;
  // The minimal case may have no slot left for another index.
  if (const auto roomy = passes ? std::nullopt : grown(editor, minimal, 1, 2))
    return !fails_without(*roomy) && passes ? sentinel : std::nullopt;
  return passes ? sentinel : std::nullopt;
}

bool needs_minus_one(const Editor& editor, const Case& minimal, std::size_t tensor) {
  return are_bounded_integers(editor, minimal, tensor) &&
         only_fails_with(editor, minimal, tensor, -1, {-2, -3});
}

std::optional<Condition> find_index_condition(const Editor& editor, const Case& minimal) {
  for (std::size_t i = 0; i < minimal.call.tensors.size(); ++i) {
    if (!are_bounded_integers(editor, minimal, i)) continue;
    const Tensor& tensor = minimal.call.tensors[i];
    const auto subject = ConditionSubject::argument(minimal.call.name_of(tensor));
    const auto needs = [&](std::int64_t value) {
      return contains_value(tensor, value) &&
             only_fails_with(editor, minimal, i, value, {value + 1, value + 2});
    };
    if (needs(0)) return Condition{subject, Property::kZero};
    if (!needs(-1)) continue;
    return needs_minus_one(editor, minimal, i) ? Condition{subject, Property::kContains, -1}
                                               : Condition{subject, Property::kNegative};
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
