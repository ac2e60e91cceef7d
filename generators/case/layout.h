// Where a tensor's elements sit in its storage.
//
// Strides and offset count elements, never bytes. A zero stride broadcasts, so distinct indices
// may share an address: ask may_overlap() before writing through a layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace layoutfuzz {

using Dims = std::vector<std::int64_t>;
inline constexpr int kMaxRank = 16;

// Saturates instead of overflowing.
std::int64_t product(const Dims& sizes);
// The product with each 0 taken as 1, which bounds the strides of a packed tensor.
std::int64_t packed_extent(Dims sizes);
// Aligned from the right. Where two sizes conflict, that of `sizes` wins.
Dims broadcast_with(Dims shape, const Dims& sizes);
// As Python prints a tuple.
std::string format_dims(const Dims& dims);
// The coordinates of the element at a row-major position.
Dims unravel(std::int64_t position, const Dims& sizes);

struct Layout {
  Dims sizes;
  Dims strides;
  std::int64_t offset = 0;

  // Row-major, without gaps, at offset 0: the layout of a fresh tensor.
  static Layout packed(Dims sizes);

  int rank() const { return static_cast<int>(sizes.size()); }
  std::int64_t numel() const { return product(sizes); }
  // One past the last storage element that the view reaches.
  std::int64_t end() const;
  std::int64_t span() const { return end() - offset; }
  // As in PyTorch: the offset and the strides of size-1 dims are ignored.
  bool is_contiguous() const;
  bool has_unit_inner_stride() const {
    return rank() == 0 || sizes.back() <= 1 || strides.back() == 1;
  }
  // Whether one stride walks all elements, as `.view(-1)` needs.
  bool is_flattenable() const;
  // Errs towards true for interleaved strides.
  bool may_overlap() const;
  // The storage element that holds a row-major position.
  std::int64_t address_of(std::int64_t position) const;

  // The same kind of layout (order, steps, padding, zero strides) at other sizes of the same rank.
  Layout refitted(const Dims& new_sizes) const;

  // Widens the largest stride that steps, if need be, so that the view spans at least that much.
  void stretch_to_span(std::int64_t least);

  bool operator==(const Layout&) const = default;
};

// Copies between packed row-major elements and a storage. Where a layout overlaps, scatter keeps
// the last element.
void scatter(const Layout& layout, std::int64_t element_bytes, const std::byte* packed,
             std::byte* storage);
void gather(const Layout& layout, std::int64_t element_bytes, const std::byte* storage,
            std::byte* packed);

}  // namespace layoutfuzz
