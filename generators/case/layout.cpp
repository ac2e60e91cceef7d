#include "generators/case/layout.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "generators/case/memory_order.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// Calls visit(storage position, length, step) for each innermost run, in row-major order.
// Dims that continue each other are merged first, so a dense tensor is one run.
template <class Visit>
void for_each_run(const Layout& layout, Visit visit) {
  std::array<std::int64_t, kMaxRank + 1> sizes{1};
  std::array<std::int64_t, kMaxRank + 1> strides{1};
  int rank = 0;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    if (layout.sizes[dim] == 0) return;
    if (layout.sizes[dim] == 1) continue;
    if (rank > 0 && layout.strides[dim] == sizes[rank - 1] * strides[rank - 1]) {
      sizes[rank - 1] *= layout.sizes[dim];
    } else {
      sizes[rank] = layout.sizes[dim];
      strides[rank++] = layout.strides[dim];
    }
  }
  std::array<std::int64_t, kMaxRank + 1> index{};
  std::int64_t position = layout.offset;
  while (true) {
    visit(position, sizes[0], strides[0]);
    int dim = 1;
    for (; dim < rank && ++index[dim] == sizes[dim]; ++dim) {
      position -= (sizes[dim] - 1) * strides[dim];
      index[dim] = 0;
    }
    if (dim >= rank) return;
    position += strides[dim];
  }
}

template <std::int64_t kBytes, bool kScatter>
void copy_elements(const Layout& layout, const std::byte* from, std::byte* to) {
  for_each_run(layout, [&](std::int64_t position, std::int64_t length, std::int64_t step) {
    const std::byte* source = kScatter ? from : from + position * kBytes;
    std::byte* target = kScatter ? to + position * kBytes : to;
    if (step == 1 && length > 8) {
      std::memcpy(target, source, length * kBytes);
    } else {
      const std::int64_t source_step = (kScatter ? 1 : step) * kBytes;
      const std::int64_t target_step = (kScatter ? step : 1) * kBytes;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < length; ++i) {
        std::memcpy(target + i * target_step, source + i * source_step, kBytes);
      }
    }
    if constexpr (kScatter) {
      from += length * kBytes;
    } else {
      to += length * kBytes;
    }
  });
}

template <bool kScatter>
void copy_elements(const Layout& layout, std::int64_t bytes, const std::byte* from, std::byte* to) {
  switch (bytes) {
    case 1:
      return copy_elements<1, kScatter>(layout, from, to);
    case 2:
      return copy_elements<2, kScatter>(layout, from, to);
    case 4:
      return copy_elements<4, kScatter>(layout, from, to);
    case 8:
      return copy_elements<8, kScatter>(layout, from, to);
    default:
      return copy_elements<16, kScatter>(layout, from, to);
  }
}

}  // namespace

std::int64_t product(const Dims& sizes) {
  std::int64_t total = 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(total, size, &total)) total = INT64_MAX;
  }
  return total;
}

std::int64_t packed_extent(Dims sizes) {
  std::ranges::replace(sizes, 0, 1);
  return product(sizes);
}

Dims broadcast_with(Dims shape, const Dims& sizes) {
  if (sizes.size() > shape.size()) shape.insert(shape.begin(), sizes.size() - shape.size(), 1);
  std::transform(sizes.rbegin(), sizes.rend(), shape.rbegin(), shape.rbegin(),
                 [](std::int64_t own, std::int64_t other) { return own == 1 ? other : own; });
  return shape;
}

std::string format_dims(const Dims& dims) {
  return fmt::format("({}{}", join(dims), dims.size() == 1 ? ",)" : ")");
}

Dims unravel(std::int64_t position, const Dims& sizes) {
  Dims index(sizes.size());
  for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    index[dim] = position % sizes[dim];
    position /= sizes[dim];
  }
  return index;
}

Layout Layout::packed(Dims sizes) {
  Dims strides(sizes.size());
  std::int64_t stride = 1;
  for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    strides[dim] = stride;
    stride *= std::max<std::int64_t>(sizes[dim], 1);
  }
  return {std::move(sizes), std::move(strides), 0};
}

std::int64_t Layout::end() const {
  std::int64_t last = offset;
  for (int dim = 0; dim < rank(); ++dim) {
    if (sizes[dim] == 0) return offset;
    last += (sizes[dim] - 1) * strides[dim];
  }
  return last + 1;
}

bool Layout::is_contiguous() const {
  std::int64_t expected = 1;
  for (int dim = rank() - 1; dim >= 0; --dim) {
    if (sizes[dim] != 1 && strides[dim] != expected) return numel() == 0;
    expected *= sizes[dim];
  }
  return true;
}

bool Layout::is_flattenable() const {
  std::optional<std::int64_t> extent;
  for (int dim = rank() - 1; dim >= 0; --dim) {
    if (sizes[dim] <= 1) continue;
    if (extent && strides[dim] != *extent) return false;
    extent = strides[dim] * sizes[dim];
  }
  return true;
}

bool Layout::may_overlap() const {
  std::int64_t reach = 0;
  for (const int dim : MemoryOrder(*this)) {
    if (strides[dim] <= reach) return numel() > 0;
    reach += strides[dim] * (sizes[dim] - 1);
  }
  return false;
}

std::int64_t Layout::address_of(std::int64_t position) const {
  std::int64_t address = offset;
  for (int dim = rank() - 1; dim >= 0; --dim) {
    address += position % sizes[dim] * strides[dim];
    position /= sizes[dim];
  }
  return address;
}

Layout Layout::refitted(const Dims& new_sizes) const {
  const Dims canonical = packed(sizes).strides;
  Layout fitted = packed(new_sizes);
  fitted.offset = offset;
  if (strides == canonical) return fitted;

  std::int64_t old_extent = 1;
  std::int64_t new_extent = 1;
  for (const int dim : MemoryOrder(*this, MemoryOrder::kEveryDim)) {
    const std::int64_t gap = strides[dim] - old_extent;
    const bool stray = sizes[dim] <= 1 && new_sizes[dim] <= 1 && gap != 0;
    if (stray || (strides[dim] == 0 && sizes[dim] > 1)) {
      fitted.strides[dim] = strides[dim];
      continue;
    }
    // A dim that was too short to show its stride starts out dense.
    const std::int64_t kept_gap = sizes[dim] <= 1 ? 0 : gap;
    fitted.strides[dim] = std::max<std::int64_t>(1, new_extent + kept_gap);
    if (sizes[dim] > 1) old_extent = strides[dim] * sizes[dim];
    new_extent = fitted.strides[dim] * std::max<std::int64_t>(new_sizes[dim], 1);
  }
  return fitted;
}

void Layout::stretch_to_span(std::int64_t least) {
  const MemoryOrder order(*this);
  if (order.size() == 0 || span() >= least) return;
  const int outermost = *(order.end() - 1);
  const std::int64_t steps = sizes[outermost] - 1;
  strides[outermost] += (least - span() + steps - 1) / steps;
}

void scatter(const Layout& layout, std::int64_t element_bytes, const std::byte* packed,
             std::byte* storage) {
  copy_elements<true>(layout, element_bytes, packed, storage);
}

void gather(const Layout& layout, std::int64_t element_bytes, const std::byte* storage,
            std::byte* packed) {
  copy_elements<false>(layout, element_bytes, storage, packed);
}

}  // namespace layoutfuzz
