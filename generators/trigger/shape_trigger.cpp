#include "generators/trigger/shape_trigger.h"

#include <algorithm>
#include <bit>

#include "generators/trigger/forced.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

// A pointwise operator's sizes are named as the result's, whichever operand has them.
ConditionSubject subject_of_size(const TriggerDraft& draft, std::size_t tensor, int dim) {
  const Tensor& view = draft.call().tensors[tensor];
  if (!draft.editor.op().schema.pointwise) return draft.subject_of(tensor, dim);
  return ConditionSubject::result_dim(dim + std::ssize(broadcast_shape(draft.call())) -
                                      view.layout.rank());
}

bool allows_size(const TriggerDraft& draft, std::size_t tensor, int dim, std::int64_t size) {
  const auto resized = draft.editor.apply(draft.result.minimal, resize_dim(tensor, dim, size));
  if (!resized || tensor >= resized->call.tensors.size()) return false;
  const Layout& layout = resized->call.tensors[tensor].layout;
  return dim < layout.rank() && layout.sizes[dim] == size;
}

// Whether an edit is valid, changes the tensor's shape, and is not seen to keep the fault.
bool removes_fault(TriggerDraft& draft, const Edit& edit, std::size_t tensor) {
  const std::optional<Case> edited = draft.editor.apply(draft.result.minimal, edit);
  if (!edited || tensor >= edited->call.tensors.size()) return false;
  if (edited->call.tensors[tensor].layout.sizes == draft.call().tensors[tensor].layout.sizes ||
      draft.failing(edited))
    return false;
  if (!draft.result.undone && !draft.editor.met_unknown() && is_packed(draft.call()))
    draft.result.undone = edited;
  return true;
}

bool is_rank_named(const TriggerDraft& draft) {
  return std::ranges::any_of(draft.conditions, [](const Condition& each) {
    return each.property == Property::kRankAbove || each.property == Property::kChannelsLast;
  });
}

bool allows_lower_rank(const TriggerDraft& draft, std::size_t tensor) {
  const auto lower = draft.editor.apply(
      draft.result.minimal, drop_dim(draft.editor.problem_of(draft.call()), tensor, 0, false));
  return lower && tensor < lower->call.tensors.size() &&
         lower->call.tensors[tensor].layout.rank() < draft.call().tensors[tensor].layout.rank();
}

bool explain_broadcast(TriggerDraft& draft, std::size_t tensor) {
  const Dims full = broadcast_shape(draft.call());
  const bool matters =
      draft.editor.op().schema.pointwise &&
      removes_fault(
          draft, [&](Call& edited) { resize_tensor(edited.tensors[tensor], full); }, tensor);
  if (matters) draft.add(tensor, Property::kBroadcast);
  return matters;
}

}  // namespace

void explain_shape(TriggerDraft& draft, std::size_t tensor) {
  const Layout layout = draft.call().tensors[tensor].layout;
  const ClassSet classes = classify(draft.call(), tensor);
  if (layout.rank() == 0 &&
      removes_fault(draft, add_leading_dim(draft.editor.problem_of(draft.call()), tensor, 1),
                    tensor))
    draft.add(tensor, Property::kRankZero);
  if (layout.rank() > 2 && !is_rank_named(draft) && allows_lower_rank(draft, tensor))
    draft.add(tensor, Property::kRankAbove, layout.rank() - 1);
  if (layout.numel() == 0) return;
  if (draft.enlarged.needs_size_one && explain_broadcast(draft, tensor)) return;
  for (int dim = 0; dim < layout.rank(); ++dim) {
    const std::int64_t size = layout.sizes[dim];
    const auto unsigned_size = static_cast<std::uint64_t>(size);
    const auto removed_at = [&](std::uint64_t other) {
      return removes_fault(draft, resize_dim(tensor, dim, static_cast<std::int64_t>(other)),
                           tensor);
    };
    const ConditionSubject subject = subject_of_size(draft, tensor, dim);
    const bool implied = (classes & (kNonContiguous | set_of(kSizeOneStride))) != 0;
    if (size == 1 && draft.enlarged.needs_size_one && !implied && removed_at(2) && removed_at(4))
      draft.add(subject, Property::kSizeOne);
    const bool is_power = std::has_single_bit(unsigned_size);
    const auto may_stay_at = [&](std::uint64_t other) {
      return !removed_at(other) || draft.editor.met_unknown();
    };
    if (is_power && size > 1 && allows_size(draft, tensor, dim, size + 1) && removed_at(size + 1) &&
        removed_at(3 * size + 1) && may_stay_at(2 * size) && may_stay_at(3 * size)) {
      draft.add(subject, Property::kMultipleOf, size);
      continue;
    }
    // A power of two keeps the name steady where the least failing size is a matter of luck.
    const std::uint64_t below = is_power ? size - 1 : std::bit_floor(unsigned_size);
    if (size > 4 && removed_at(below - 1))
      draft.add(subject, Property::kLongerThan, static_cast<std::int64_t>(below));
    if (!is_power && removed_at(std::bit_ceil(unsigned_size)))
      draft.add(subject, Property::kNotPowerOfTwo);
  }
}

void keep_longest_dim(TriggerDraft& draft) {
  std::optional<Condition> longest;
  for (std::size_t i = 0; i < draft.call().tensors.size(); ++i) {
    const Dims& sizes = draft.call().tensors[i].layout.sizes;
    for (int dim = 0; dim < std::ssize(sizes); ++dim) {
      if (sizes[dim] - 1 > (longest ? longest->number : 0))
        longest = {subject_of_size(draft, i, dim), Property::kLongerThan, sizes[dim] - 1};
    }
  }
  if (std::ranges::count(draft.conditions, Property::kLongerThan, &Condition::property) == 0)
    draft.take(std::move(longest));
}

// Where the spec's sizes lie far apart, the one below a power of two is the next to try.
void explain_least_size(TriggerDraft& draft) {
  for (std::size_t i = 0; i < draft.call().tensors.size(); ++i) {
    const Dims sizes = draft.call().tensors[i].layout.sizes;
    for (int dim = 0; dim < std::ssize(sizes); ++dim) {
      const std::int64_t half = sizes[dim] / 2;
      if (half >= 4 && allows_size(draft, i, dim, half) &&
          removes_fault(draft, resize_dim(i, dim, half), i))
        return draft.add(subject_of_size(draft, i, dim), Property::kLongerThan, half);
    }
  }
}

void explain_unequal_sizes(TriggerDraft& draft) {
  const auto catch_up_with = [](const Layout& longer, int dim) -> Edit {
    return [=](Call& edited) {
      for (Tensor& each : edited.tensors) {
        Dims sizes = each.layout.sizes;
        if (each.layout.rank() == longer.rank()) sizes[dim] = longer.sizes[dim];
        resize_tensor(each, sizes);
      }
    };
  };
  for (std::size_t i = 0; i < draft.call().tensors.size(); ++i) {
    const Layout& own = draft.call().tensors[i].layout;
    for (const Tensor& other : draft.call().tensors) {
      for (int dim = 0; dim < own.rank() && other.layout.rank() == own.rank(); ++dim) {
        if (other.layout.sizes[dim] > own.sizes[dim] &&
            removes_fault(draft, catch_up_with(other.layout, dim), i))
          return draft.add(ConditionSubject::argument(draft.call().name_of(other), dim),
                           Property::kLongerThanOthers);
      }
    }
  }
}

void explain_low_rank(TriggerDraft& draft) {
  if (draft.call().tensors.empty()) return;
  const Edit taller = add_leading_dim(draft.editor.problem_of(draft.call()), 0, 1);
  const Condition low{draft.subject_of(0), Property::kRankBelow,
                      draft.call().tensors[0].layout.rank() + 1};
  if (!is_forced(draft.editor.source(), draft.result.minimal, low) &&
      removes_fault(draft, taller, 0))
    draft.conditions.push_back(low);
}

}  // namespace layoutfuzz
