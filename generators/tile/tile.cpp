#include "generators/tile/tile.h"

#include <algorithm>

namespace layoutfuzz::tile {

Mode Mode::flat(const Leaves& leaves) {
  if (leaves.size() < 2) return {leaves.empty() ? Leaf() : leaves[0], {}};
  Mode mode;
  for (const Leaf& each : leaves) mode.parts.push_back({each, {}});
  return mode;
}

Leaves Mode::leaves() const {
  if (parts.empty()) return {leaf};
  Leaves all;
  for (const Mode& part : parts) {
    for (const Leaf& each : part.leaves()) all.push_back(each);
  }
  return all;
}

std::int64_t Mode::size() const {
  std::int64_t product = 1;
  for (const Leaf& each : leaves()) product *= each.size;
  return product;
}

std::vector<std::int64_t> Mode::offsets() const {
  std::vector<std::int64_t> all{0};
  for (const Leaf& each : leaves()) {
    const std::int64_t faster = std::ssize(all);
    for (std::int64_t i = faster; i < faster * each.size; ++i)
      all.push_back(all[i - faster] + each.stride);
  }
  return all;
}

Mode Mode::coalesced() const {
  Leaves merged;
  for (const Leaf& each : leaves()) {
    if (each.size == 1) continue;
    if (!merged.empty() && merged.back().size * merged.back().stride == each.stride) {
      merged.back().size *= each.size;
    } else {
      merged.push_back(each);
    }
  }
  return flat(merged);
}

std::vector<std::int64_t> Tile::addresses() const {
  const std::vector<std::int64_t> columns = modes[kModeK].offsets();
  const std::int64_t bytes = element_bytes(dtype);
  std::vector<std::int64_t> all;
  all.reserve(elements());
  for (const std::int64_t row : modes[kModeMN].offsets()) {
    for (const std::int64_t column : columns) all.push_back(swizzle(base + (row + column) * bytes));
  }
  return all;
}

bool Tile::overlaps() const {
  std::vector<std::int64_t> all = addresses();
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) != all.end();
}

std::vector<Swizzle> swizzles_of(Isa isa, Major major) {
  std::vector<Swizzle> swizzles{{0}, {1}, {2}, {3}};
  if (isa == Isa::kUmma && major == Major::kMN) swizzles.push_back(kWideChunkSwizzle);
  return swizzles;
}

std::vector<Swizzle> legal_swizzles(Isa isa, Major major, DType dtype) {
  const std::int64_t bytes = element_bytes(dtype);
  if (major == Major::kMN) {
    // wgmma transposes only 16-bit types.
    if (isa == Isa::kGmma && bytes != 2) return {};
    // The PTX ISA's "Valid Combinations of Type-Size, Major-ness and Swizzling".
    if (isa == Isa::kUmma && bytes == 4) return {kWideChunkSwizzle};
  }
  return swizzles_of(isa, Major::kK);
}

bool has_known_swizzle(const Tile& tile, Isa isa) {
  return std::ranges::count(swizzles_of(isa, tile.major), tile.swizzle) != 0;
}

bool can_read(const Tile& tile, Isa isa) {
  return std::ranges::count(legal_swizzles(isa, tile.major, tile.dtype), tile.swizzle) != 0;
}

bool is_illegal_combination(const Tile& tile, Isa isa) {
  return std::ranges::count(swizzles_of(isa, Major::kMN), tile.swizzle) != 0 &&
         !can_read(tile, isa);
}

std::vector<DType> operand_dtypes() {
  return {DType::kBFloat16, DType::kFloat32, DType::kFloat8E4M3, DType::kFloat16,
          DType::kInt8,     DType::kUInt8,   DType::kFloat8E5M2};
}

}  // namespace layoutfuzz::tile
