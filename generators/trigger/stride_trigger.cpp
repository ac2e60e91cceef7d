#include "generators/trigger/stride_trigger.h"

#include <algorithm>

#include "generators/draw/layouts.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

constexpr ClassSet kNotDense = kGapped | set_of(kZeroStride, kOverlapping);

struct Trial {
  bool is_possible = false;
  std::optional<Case> failing;

  bool fails() const { return failing.has_value(); }
  bool passes() const { return is_possible && !failing; }
};

class Trials {
 public:
  Trials(const Editor& editor, const Room& room, std::size_t tensor)
      : editor_(editor), room_(room), tensor_(tensor) {}

  // Tries the variants in turn until one fails.
  Trial of(LayoutClass stride_class, std::initializer_list<int> variants = {0}) const {
    Trial trial;
    for (const int variant : variants) {
      if (!trial.fails()) try_small(stride_class, variant, trial);
    }
    for (const int variant : variants) {
      if (!trial.fails() && trial.is_possible && room_.rich) try_rich(stride_class, variant, trial);
    }
    return trial;
  }

 private:
  void try_small(LayoutClass stride_class, int variant, Trial& trial) const {
    const Edit values = room_.keeps_values ? [](Call&) {} : editor_.counting(false);
    const std::optional<Case> edited = restrided(room_.small, stride_class, variant, values);
    if (!edited) return;
    trial.is_possible = true;
    trial.failing = editor_.failing_form(edited, room_.keeps_values);
    if (!trial.failing && !edited->before.empty())
      trial.failing = editor_.failing_form(after_stepped_call(*edited), room_.keeps_values);
  }

  void try_rich(LayoutClass stride_class, int variant, Trial& trial) const {
    for (const Poison poison : {Poison::kPattern, Poison::kZero}) {
      const Edit values = [&](Call& call) {
        editor_.drawn(static_cast<std::uint64_t>(poison))(call);
        set_poison(poison)(call);
      };
      std::optional<Case> edited = restrided(*room_.rich, stride_class, variant, values);
      if (!edited || !editor_.fails(*edited)) continue;
      trial.failing = std::move(edited);
      return;
    }
  }

  // Nothing when the tensor cannot have the class.
  std::optional<Case> restrided(const Case& original, LayoutClass stride_class, int variant,
                                const Edit& values) const {
    const Layout& own = original.call.tensors[tensor_].layout;
    // A fault may need two operands to differ, so strides that make them equal prove nothing.
    const auto is_anothers = [&](const Layout& layout) {
      return layout.strides != own.strides &&
             std::ranges::any_of(original.call.tensors, [&](const Tensor& each) {
               return each.layout.sizes == layout.sizes && each.layout.strides == layout.strides;
             });
    };
    Layout layout = typical_layout(own.sizes, stride_class, variant);
    // An earlier call has the plainest step already.
    if ((stride_class == kStepped && !original.before.empty()) || is_anothers(layout))
      layout = typical_layout(own.sizes, stride_class, 1);
    const ClassSet classes = classify_strides(layout) & set_of(stride_class, kChannelsLast);
    if (classes != set_of(stride_class) || is_anothers(layout)) return std::nullopt;
    return editor_.apply_to(original, original.before.size(), [&](Call& call) {
      values(call);
      set_strides(tensor_, layout.strides)(call);
    });
  }

  // What an earlier call left behind may suit the new strides by chance.
  std::optional<Case> after_stepped_call(const Case& edited) const {
    const Dims& sizes = edited.call.tensors[tensor_].layout.sizes;
    const std::vector<Tensor>& earlier = edited.before.back().tensors;
    if (tensor_ >= earlier.size() || earlier[tensor_].layout.sizes != sizes) return std::nullopt;
    return editor_.apply_to(edited, edited.before.size() - 1,
                            set_strides(tensor_, typical_layout(sizes, kStepped, 0).strides));
  }

  const Editor& editor_;
  const Room& room_;
  std::size_t tensor_;
};

bool has_unit_inner_stride(const Layout& layout) {
  return layout.rank() == 0 || layout.sizes.back() <= 1 || layout.strides.back() == 1;
}

bool is_flattenable(const Layout& layout) {
  std::optional<std::int64_t> extent;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    if (layout.sizes[dim] <= 1) continue;
    if (extent && layout.strides[dim] != *extent) return false;
    extent = layout.strides[dim] * layout.sizes[dim];
  }
  return true;
}

}  // namespace

StrideTrigger generalise_strides(const Editor& editor, const Room& room, std::size_t tensor,
                                 ClassSet own) {
  const Trials trials(editor, room, tensor);
  const Trial stepped = trials.of(kStepped);
  const Trial padded = trials.of(kPadded);
  const Trial permuted = trials.of(kPermuted, {0, 1});
  const auto expanded = [&] { return trials.of(kZeroStride, {0, 1}); };
  const auto has = [own](ClassSet classes) { return (own & classes) != 0; };
  const auto shown_by = [&](const char* name, LayoutClass stride_class, const Trial& trial) {
    const bool is_canonical = (own & kNonContiguous) == set_of(stride_class);
    return StrideTrigger{name, is_canonical ? std::nullopt : trial.failing};
  };
  if (has(set_of(kChannelsLast)) && !permuted.fails()) return {"channels_last"};
  if (stepped.fails() && !padded.passes()) {
    const bool is_vector = !padded.is_possible && !permuted.is_possible;
    if (is_vector ? !expanded().passes() : !permuted.passes())
      return shown_by("non_contiguous", kStepped, stepped);
    if (!is_vector && has(kNotDense) && expanded().fails())
      return shown_by("not_dense", kStepped, stepped);
    if (!is_vector && has(kGapped)) return shown_by("gapped", kStepped, stepped);
  }
  const Layout& layout = room.small.call.tensors[tensor].layout;
  if (stepped.fails() && padded.passes() && permuted.fails() && !expanded().passes() &&
      !has_unit_inner_stride(layout))
    return shown_by("non_contiguous_last_dim", kStepped, stepped);
  if (stepped.passes() && padded.fails() && !is_flattenable(layout)) {
    if (permuted.fails() && !expanded().passes())
      return shown_by("not_flattenable", kPadded, padded);
    if (has_unit_inner_stride(layout) && expanded().fails() && trials.of(kOverlapping).fails())
      return shown_by("non_contiguous_rows", kPadded, padded);
  }
  // Of several classes that a case has at once, one alone may be enough.
  if (has(kGapped) && padded.fails()) return {"padded"};
  if (has(set_of(kStepped)) && stepped.fails()) return {"stepped"};
  return {has(set_of(kPermuted)) && permuted.fails() ? "permuted" : ""};
}

std::optional<bool> has_general_strides(const Layout& layout, std::string_view name) {
  if (name == "not_dense") return (classify_strides(layout) & kNotDense) != 0;
  if (name == "not_flattenable") return !is_flattenable(layout);
  if (name == "non_contiguous_last_dim") return !has_unit_inner_stride(layout);
  if (name != "non_contiguous_rows") return std::nullopt;
  return !layout.is_contiguous() && (layout.sizes.back() == 1 || layout.strides.back() == 1);
}

bool is_kind_of_strides(std::string_view narrow, std::string_view general) {
  const auto classes_of = [](std::string_view name) {
    return name == "not_dense" ? kNotDense : find_classes(name).value_or(0);
  };
  if (narrow == "channels_last") narrow = "permuted";
  if (narrow == "huge_stride" || narrow.starts_with("span_above_")) narrow = "gapped";
  if (general == "not_flattenable") return narrow == "padded" || narrow == "permuted";
  if (general == "non_contiguous_rows") return narrow == "padded";
  if (general == "non_contiguous_last_dim") return narrow == "stepped";
  if (classes_of(narrow) != 0) return (classes_of(narrow) & ~classes_of(general)) == 0;
  return general == "non_contiguous" && has_general_strides({}, narrow).has_value();
}

}  // namespace layoutfuzz
