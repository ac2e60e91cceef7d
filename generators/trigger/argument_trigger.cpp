#include "generators/trigger/argument_trigger.h"

#include <algorithm>
#include <set>

#include "generators/spec/binding.h"
#include "generators/trigger/choice_trigger.h"

namespace layoutfuzz {
namespace {

// Whether the fault goes away with any one of the dtypes in all operands.
bool needs_mixed_dtypes(const TriggerDraft& draft) {
  const auto dtypes_of = [](const Call& each) {
    std::set<DType> dtypes;
    for (const Tensor& tensor : each.tensors) dtypes.insert(tensor.dtype);
    return dtypes;
  };
  const std::set<DType> dtypes = dtypes_of(draft.call());
  int passing = 0;
  for (const DType dtype : dtypes) {
    const auto alike = draft.editor.apply(draft.result.minimal, [dtype](Call& edited) {
      for (Tensor& tensor : edited.tensors) retype_tensor(tensor, dtype);
    });
    if (!alike || dtypes_of(alike->call).size() >= dtypes.size()) continue;
    if (draft.failing(alike)) return false;
    ++passing;
  }
  return passing >= 2;
}

}  // namespace

void explain_dtype(TriggerDraft& draft) {
  if (needs_mixed_dtypes(draft)) {
    draft.add(ConditionSubject::dtype(), Property::kMixedDTypes);
    if (!draft.editor.met_unknown()) return;
  }
  const std::vector<DType>& dtypes = draft.editor.op().dtypes;
  for (std::size_t i = 0; i < draft.call().tensors.size(); ++i) {
    const Tensor& tensor = draft.call().tensors[i];
    if (tensor.dtype == dtypes.front() ||
        draft.editor.op().arguments[tensor.argument].follows_result())
      continue;
    const auto plain = draft.editor.apply(draft.result.minimal, [&](Call& edited) {
      for (Tensor& each : edited.tensors) {
        if (each.dtype == tensor.dtype) retype_tensor(each, dtypes.front());
      }
    });
    const bool is_free =
        plain && i < plain->call.tensors.size() && plain->call.tensors[i].dtype != tensor.dtype;
    const bool has_conj =
        std::ranges::any_of(draft.call().tensors, &Tensor::conj);  // It implies complex.
    if (is_free && !has_conj)
      draft.add(ConditionSubject::dtype(), Property::kDType,
                static_cast<std::int64_t>(tensor.dtype));
  }
}

void explain_arguments(TriggerDraft& draft) {
  for (std::size_t i = 0; i < draft.call().arguments.size(); ++i) {
    const Argument& argument = draft.call().arguments[i];
    const std::optional<Value> neutral = draft.editor.op().schema.parameters[i].neutral_value();
    const auto is_about = [&](const Condition& condition) {
      // The tensors' dtype also stands for a `dtype` argument, as it does in stored ids.
      return condition.subject.name == argument.name ||
             (condition.subject == ConditionSubject::dtype() && argument.name == "dtype");
    };
    if (!neutral || *neutral == argument.value || std::ranges::any_of(draft.conditions, is_about))
      continue;
    const auto plain = draft.editor.apply(draft.result.minimal, set_argument(i, *neutral));
    if (!plain || plain->call.arguments[i].value != *neutral || draft.failing(plain)) continue;
    // At the minimal size, another argument can hide a fault merely by leaving too few elements.
    if (draft.failing(draft.editor.apply(draft.enlarged.widened, set_argument(i, *neutral))) ||
        (draft.enlarged.random &&
         draft.failing(draft.editor.apply(*draft.enlarged.random, set_argument(i, *neutral)))))
      continue;
    draft.add(ConditionSubject::argument(argument.name),
              neutral->is_none()           ? Property::kGiven
              : !argument.value.is<bool>() ? Property::kNotDefault
              : argument.value.truthy()    ? Property::kTrue
                                           : Property::kFalse);
  }
}

void explain_choices(TriggerDraft& draft, bool only_flags_and_names) {
  for (std::size_t i = 0; i < draft.call().arguments.size(); ++i) {
    const Value& value = draft.call().arguments[i].value;
    const bool is_flag_or_name = value.is<bool>() || value.is<std::string>();
    if (draft.editor.op().schema.parameters[i].neutral_value() ||
        (only_flags_and_names && !is_flag_or_name))
      continue;
    draft.take(find_choice_condition(draft.editor, draft.result.minimal, draft.enlarged, i));
  }
}

void explain_required_numbers(TriggerDraft& draft) {
  for (std::size_t i = 0; i < draft.call().arguments.size() && draft.conditions.empty(); ++i) {
    const Argument& argument = draft.call().arguments[i];
    if (!argument.value.is<std::int64_t>() || argument.name == kBuilderSeed ||
        draft.editor.op().schema.parameters[i].neutral_value())
      continue;
    bool passes = false;
    bool fails = false;
    for (const std::int64_t step : {1, 2}) {
      const Value other = argument.value.integer() + step;
      const auto edited = draft.editor.apply(draft.result.minimal, set_argument(i, other));
      if (edited && edited->call.arguments[i].value == other)
        (draft.failing(edited) ? fails : passes) = true;
    }
    if (passes && !fails)
      draft.add(ConditionSubject::argument(argument.name), Property::kEquals,
                argument.value.integer());
  }
}

}  // namespace layoutfuzz
