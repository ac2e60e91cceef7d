// A tile of shared memory as CuTe describes it: a nested shape:stride layout under a swizzle.
// docs/tiles.md gives the formulas.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "generators/case/dtype.h"

namespace layoutfuzz::tile {

// The instruction family that reads a descriptor: wgmma (sm_90) or tcgen05.mma (sm_100).
enum class Isa : std::uint8_t { kGmma, kUmma };
// Which mode is contiguous.
enum class Major : std::uint8_t { kK, kMN };

// Positions in Tile::modes.
inline constexpr std::size_t kModeMN = 0;
inline constexpr std::size_t kModeK = 1;
inline constexpr std::array<std::string_view, 2> kModeNames{"MN", "K"};

inline constexpr std::int64_t kChunkBytes = 16;        // The unit of every descriptor field.
inline constexpr std::int64_t kInstructionBytes = 32;  // Of K, in one dense instruction.
inline constexpr std::int64_t kAddressSpace = 1 << 18;
inline constexpr std::int64_t kMaxElements = 1 << 20;  // Far more than shared memory holds.

// Strides count elements.
struct Leaf {
  std::int64_t size = 1;
  std::int64_t stride = 0;
  bool operator==(const Leaf&) const = default;
};
using Leaves = std::vector<Leaf>;

// A leaf, or a tuple of modes whose leftmost varies fastest.
struct Mode {
  Leaf leaf;
  std::vector<Mode> parts;

  static Mode flat(const Leaves& leaves);
  Leaves leaves() const;
  std::int64_t size() const;
  // Of every coordinate, in elements.
  std::vector<std::int64_t> offsets() const;
  // The shortest way to write the same offsets.
  Mode coalesced() const;
  bool operator==(const Mode&) const = default;
};

// CuTe's Swizzle<B,M,S>. It acts on absolute byte addresses.
struct Swizzle {
  int bits = 0;
  int base = 4;
  int shift = 3;

  std::int64_t operator()(std::int64_t address) const {
    return address ^ ((address >> shift) & (((std::int64_t{1} << bits) - 1) << base));
  }
  // An atom, the block that one repeat of the pattern covers, is `rows` rows of `row_bytes`.
  std::int64_t row_bytes() const { return std::int64_t{1} << (bits + base); }
  std::int64_t rows() const { return std::int64_t{1} << shift; }
  std::int64_t atom_bytes() const { return row_bytes() * rows(); }
  bool operator==(const Swizzle&) const = default;
};

inline constexpr Swizzle kWideChunkSwizzle{2, 5, 2};  // 128-byte rows of 32-byte chunks.

struct Tile {
  std::array<Mode, 2> modes;
  Swizzle swizzle;
  Major major = Major::kK;
  DType dtype = DType::kBFloat16;
  std::int64_t base = 0;  // A byte address in shared memory.

  std::size_t contiguous_mode() const { return major == Major::kK ? kModeK : kModeMN; }
  std::int64_t elements() const { return modes[kModeMN].size() * modes[kModeK].size(); }
  std::int64_t k_bytes() const { return modes[kModeK].size() * element_bytes(dtype); }
  // The byte address of every element, with K varying fastest.
  std::vector<std::int64_t> addresses() const;
  bool overlaps() const;
  bool operator==(const Tile&) const = default;
};

// The swizzles that have atoms of this major, simplest first.
std::vector<Swizzle> swizzles_of(Isa isa, Major major);
// Those of them that an instruction reads this type with, which may be none.
std::vector<Swizzle> legal_swizzles(Isa isa, Major major, DType dtype);
std::vector<DType> operand_dtypes();
// Whether a descriptor has the tile's swizzle. If not, there are no atoms to speak of.
bool has_known_swizzle(const Tile& tile, Isa isa);
// Whether an instruction reads the tile's combination of major, swizzle and element size.
bool can_read(const Tile& tile, Isa isa);
// Whether a descriptor can name the swizzle, yet no instruction reads the combination. The major
// and the type are the instruction's to state, so that check may lie outside an encoder.
bool is_illegal_combination(const Tile& tile, Isa isa);

}  // namespace layoutfuzz::tile
