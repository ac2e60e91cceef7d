#include "generators/trigger/stride_trigger.h"

#include <algorithm>

#include "generators/draw/layouts.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

struct Trial {
  bool is_possible = false;
  std::optional<Case> failing;

  bool fails() const { return failing.has_value(); }
  // An unknown answer counts as a pass, which never widens the property.
  bool passes() const { return is_possible && !failing; }
};

class Trials {
 public:
  Trials(const Editor& editor, const EnlargedCases& enlarged, std::size_t tensor)
      : editor_(editor), enlarged_(enlarged), tensor_(tensor) {}

  // Tries the variants in turn until one fails.
  Trial of(LayoutClass stride_class, std::initializer_list<int> variants = {0}) const {
    Trial trial;
    for (const int variant : variants) {
      if (!trial.fails()) try_widened(stride_class, variant, trial);
    }
    for (const int variant : variants) {
      if (!trial.fails() && trial.is_possible && enlarged_.random)
        try_random(stride_class, variant, trial);
    }
    return trial;
  }

 private:
  void try_widened(LayoutClass stride_class, int variant, Trial& trial) const {
    const Edit values = enlarged_.keeps_values ? [](Call&) {} : editor_.counting(false);
    const std::optional<Case> edited = restrided(enlarged_.widened, stride_class, variant, values);
    if (!edited) return;
    trial.is_possible = true;
    trial.failing = editor_.failing_form(edited, enlarged_.keeps_values);
    if (!trial.failing && !edited->before.empty())
      trial.failing = editor_.failing_form(after_stepped_call(*edited), enlarged_.keeps_values);
  }

  void try_random(LayoutClass stride_class, int variant, Trial& trial) const {
    for (const Poison poison : {Poison::kPattern, Poison::kZero}) {
      const Edit values = [&](Call& call) {
        editor_.drawn(static_cast<std::uint64_t>(poison))(call);
        set_poison(poison)(call);
      };
      std::optional<Case> edited = restrided(*enlarged_.random, stride_class, variant, values);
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
    // An earlier call has the plainest step, and the fault may need this one to differ.
    if ((stride_class == kStepped && !original.before.empty()) || is_anothers(layout))
      layout = typical_layout(own.sizes, stride_class, 1);
    const ClassSet classes = classify_strides(layout) & set_of(stride_class, kChannelsLast);
    if (classes != set_of(stride_class) || is_anothers(layout)) return std::nullopt;
    return editor_.apply_to_last(original, [&](Call& call) {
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
  const EnlargedCases& enlarged_;
  std::size_t tensor_;
};

}  // namespace

StrideTrigger generalise_strides(const Editor& editor, const EnlargedCases& enlarged,
                                 std::size_t tensor, ClassSet own) {
  const Trials trials(editor, enlarged, tensor);
  const Trial stepped = trials.of(kStepped);
  const Trial padded = trials.of(kPadded);
  const Trial permuted = trials.of(kPermuted, {0, 1});
  const auto expanded = [&] { return trials.of(kZeroStride, {0, 1}); };
  const auto has = [own](ClassSet classes) { return (own & classes) != 0; };
  const auto shown_by = [&](Property property, LayoutClass stride_class, const Trial& trial) {
    const bool is_canonical = (own & kNonContiguous) == set_of(stride_class);
    return StrideTrigger{property, is_canonical ? std::nullopt : trial.failing};
  };
  if (has(set_of(kChannelsLast)) && !permuted.fails()) return {Property::kChannelsLast};
  if (stepped.fails() && !padded.passes()) {
    const bool is_vector = !padded.is_possible && !permuted.is_possible;
    if (is_vector ? !expanded().passes() : !permuted.passes())
      return shown_by(Property::kNonContiguous, kStepped, stepped);
    if (!is_vector && has(kNotDense) && expanded().fails())
      return shown_by(Property::kNotDense, kStepped, stepped);
    if (!is_vector && has(kGapped)) return shown_by(Property::kGapped, kStepped, stepped);
  }
  const Layout& layout = enlarged.widened.call.tensors[tensor].layout;
  if (stepped.fails() && padded.passes() && permuted.fails() && !expanded().passes() &&
      !layout.has_unit_inner_stride())
    return shown_by(Property::kNonContiguousLastDim, kStepped, stepped);
  if (stepped.passes() && padded.fails() && !layout.is_flattenable()) {
    if (permuted.fails() && !expanded().passes())
      return shown_by(Property::kNotFlattenable, kPadded, padded);
    if (layout.has_unit_inner_stride() && expanded().fails() && trials.of(kOverlapping).fails())
      return shown_by(Property::kNonContiguousRows, kPadded, padded);
  }
  // Of several classes that a case has at once, one alone may be enough.
  if (has(kGapped) && padded.fails()) return {Property::kPadded};
  if (has(set_of(kStepped)) && stepped.fails()) return {Property::kStepped};
  if (has(set_of(kPermuted)) && permuted.fails()) return {Property::kPermuted};
  return {};
}

}  // namespace layoutfuzz
