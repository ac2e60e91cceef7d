#include "generators/trigger/sequence_trigger.h"

#include <algorithm>

#include "generators/spec/lengths.h"

namespace layoutfuzz {
namespace {

// Empty unless the tensor is the first to describe some list of lengths.
std::string list_named_on(const Operator& op, const Call& call, std::size_t tensor) {
  const auto list_of = [&](const Tensor& each) {
    const std::optional<Sequences>& sequences = op.arguments[each.argument].sequences;
    return sequences && lengths_in(op, each) ? sequences->variable : std::string();
  };
  std::string list = list_of(call.tensors[tensor]);
  const auto first = std::ranges::find(call.tensors, list, list_of);
  return &*first == &call.tensors[tensor] ? list : std::string();
}

// False where the spec does not allow those lengths in the list.
bool passes_with_batch(const Editor& editor, const Case& minimal, const Batch& batch,
                       const std::string& list) {
  const std::optional<Case> edited = editor.apply(minimal, editor.with_lengths(batch));
  return edited && batch_of(editor.op(), edited->call)[list] == batch.at(list) &&
         !editor.failing_form(edited);
}

}  // namespace

bool needs_empty_sequence(const Editor& editor, const Case& minimal, std::size_t tensor) {
  const std::string list = list_named_on(editor.op(), minimal.call, tensor);
  if (list.empty()) return false;
  Batch batch = batch_of(editor.op(), minimal.call);
  Dims& lengths = batch[list];
  if (std::ranges::count(lengths, 0) == 0) return false;
  const auto is_empty = [](const Tensor& each) { return each.layout.numel() == 0; };
  if (sum_of(lengths) == 0 && std::ranges::any_of(minimal.call.tensors, is_empty))
    return false;  // That tensor's `empty` says more.
  std::ranges::replace(lengths, 0, 1);
  return passes_with_batch(editor, minimal, batch, list);
}

std::optional<Condition> find_batch_condition(const Editor& editor, const Case& minimal) {
  const Call& call = minimal.call;
  const Batch own = batch_of(editor.op(), call);
  for (const Property property : {Property::kUnequalLengths, Property::kSeveralSequences}) {
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const std::string list = list_named_on(editor.op(), call, i);
      if (list.empty() || own.at(list).size() < 2) continue;
      const Dims& lengths = own.at(list);
      Batch batch = own;
      if (property == Property::kUnequalLengths) {
        batch[list].assign(lengths.size(), std::ranges::max(lengths));
      } else {
        for (auto& [name, each] : batch) {
          if (each.size() == lengths.size()) each = {std::ranges::max(each)};
        }
      }
      if (batch != own && passes_with_batch(editor, minimal, batch, list))
        return Condition{ConditionSubject::argument(call.name_of(call.tensors[i])), property};
    }
  }
  return std::nullopt;
}

}  // namespace layoutfuzz
