#include "generators/trigger/stride_number.h"

#include <algorithm>
#include <bit>

namespace layoutfuzz {
namespace {

// Shrinking closes a gap to a few elements, unless its width is what matters.
constexpr std::int64_t kWideGap = 64;

}  // namespace

std::optional<StrideNumber> find_stride_number(const Editor& editor, const Case& minimal,
                                               std::size_t tensor) {
  const Layout& layout = minimal.call.tensors[tensor].layout;
  if (layout.rank() == 0 || layout.numel() == 0) return std::nullopt;
  // Only the largest stride can grow without changing the order of the dims.
  const auto dim =
      static_cast<int>(std::ranges::max_element(layout.strides) - layout.strides.begin());
  const std::int64_t stride = layout.strides[dim];
  const auto with = [&](std::int64_t other) {
    Dims strides = layout.strides;
    strides[dim] = other;
    return editor.apply(minimal, set_strides(tensor, strides));
  };
  const auto fails_with = [&](std::int64_t other) {
    return editor.failing_form(with(other)).has_value();
  };
  if (stride < 2 || stride == Layout::packed(layout.sizes).strides[dim] || !with(stride + 1))
    return std::nullopt;
  // The narrowest condition, which stands wherever the probe cannot tell.
  const StrideNumber exact{Property::kStride, stride, dim};
  if (fails_with(stride + 1) || fails_with(2 * stride + 1)) {
    if (layout.span() < 4 * layout.numel() + kWideGap) return std::nullopt;
    Layout plain = Layout::packed(layout.sizes);
    plain.stretch_to_span(layout.span());
    if (!editor.failing_form(editor.apply(minimal, set_strides(tensor, plain.strides))))
      return editor.met_unknown() ? std::optional(exact) : std::nullopt;
    const auto below = std::bit_floor(static_cast<std::uint64_t>(layout.span() - 1));
    return StrideNumber{Property::kSpanAbove, static_cast<std::int64_t>(below), std::nullopt};
  }
  if (fails_with(2 * stride) && fails_with(3 * stride))
    return StrideNumber{Property::kStrideMultipleOf, stride, dim};
  // A small stride may be a matter of luck, or of its relation to a size.
  if (stride < kWideGap && !editor.met_unknown()) return std::nullopt;
  return exact;
}

}  // namespace layoutfuzz
