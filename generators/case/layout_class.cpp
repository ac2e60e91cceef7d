#include "generators/case/layout_class.h"

#include <algorithm>
#include <array>

#include "generators/case/memory_order.h"

namespace layoutfuzz {
namespace {

using enum LayoutClass;

constexpr std::array<std::string_view, kLayoutClassCount> kNames{
    "packed",      "permuted",    "channels_last",  "stepped",
    "padded",      "zero_stride", "overlapping",    "size_one_stride",
    "huge_stride", "offset",      "misaligned",     "spare_storage",
    "conj",        "neg",         "shared_storage", "empty",
    "rank_zero"};

bool is_channels_last(const Layout& layout) {
  if (layout.rank() != 4 && layout.rank() != 5) return false;
  std::int64_t expected = 1;
  const auto continues = [&](int dim) {
    const bool dense = layout.sizes[dim] == 1 || layout.strides[dim] == expected;
    expected *= layout.sizes[dim];
    return dense;
  };
  bool matches = continues(1);
  for (int dim = layout.rank() - 1; dim >= 2; --dim) matches = matches && continues(dim);
  return matches && continues(0);
}

bool has_canonical_strides(const Layout& layout) {
  std::int64_t expected = 1;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    if (layout.strides[dim] != expected) return false;
    expected *= std::max<std::int64_t>(layout.sizes[dim], 1);
  }
  return true;
}

}  // namespace

std::string_view name_of(LayoutClass layout_class) {
  return kNames[static_cast<std::size_t>(layout_class)];
}

std::optional<ClassSet> find_classes(std::string_view name) {
  if (name == "gapped") return kGapped;
  if (name == "non_contiguous") return kNonContiguous;
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return set_of(static_cast<LayoutClass>(found - kNames.begin()));
}

ClassSet classify_strides(const Layout& layout) {
  if (layout.is_contiguous()) return has_canonical_strides(layout) ? 0 : set_of(kSizeOneStride);
  ClassSet classes = is_channels_last(layout) ? set_of(kChannelsLast) : 0;
  int inner = layout.rank();
  std::int64_t extent = 1;
  std::int64_t reach = 0;  // Short of the extent where the last step is cut off, as in x[:, ::2].
  for (const int dim : MemoryOrder(layout)) {
    const std::int64_t stride = layout.strides[dim];
    if (stride == 0) {
      classes |= set_of(kZeroStride);
      continue;
    }
    // Rows one element wide and far apart are padded, not stepped.
    const bool innermost = inner == layout.rank() && layout.strides.back() != 1;
    if (dim > inner) classes |= set_of(kPermuted);
    if (stride <= reach) classes |= set_of(kOverlapping);
    if (stride > std::max(extent, reach + 1)) classes |= set_of(innermost ? kStepped : kPadded);
    if (stride - extent >= kHugeGap) classes |= set_of(kHugeStride);
    inner = dim;
    extent = stride * layout.sizes[dim];
    reach += stride * (layout.sizes[dim] - 1);
  }
  // Among other odd strides, that of a size-1 dim counts only when it is huge.
  for (int dim = 0; dim < layout.rank(); ++dim) {
    if (layout.sizes[dim] == 1 && layout.strides[dim] - 2 * extent >= kHugeGap)
      classes |= set_of(kSizeOneStride, kHugeStride);
  }
  return classes;
}

ClassSet classify(const Call& call, std::size_t tensor) {
  const Tensor& view = call.tensors[tensor];
  ClassSet classes = classify_strides(view.layout);
  if (view.layout.offset != 0) classes |= set_of(kOffset);
  if (call.pointer_residue(view) % 16 != 0) classes |= set_of(kMisaligned);
  if (call.storages[view.storage].spare != 0) classes |= set_of(kSpareStorage);
  if (view.conj) classes |= set_of(kConj);
  if (view.neg) classes |= set_of(kNeg);
  if (call.shares_storage(tensor)) classes |= set_of(kSharedStorage);
  if (view.layout.numel() == 0) classes |= set_of(kEmpty);
  if (view.layout.rank() == 0) classes |= set_of(kRankZero);
  return classes == 0 ? set_of(kPacked) : classes;
}

ClassSet classify(const Call& call) {
  ClassSet classes = 0;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) classes |= classify(call, i);
  classes &= ~set_of(kPacked);
  return classes == 0 ? set_of(kPacked) : classes;
}

}  // namespace layoutfuzz
