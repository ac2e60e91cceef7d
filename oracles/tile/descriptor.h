// The 64-bit shared-memory matrix descriptors of wgmma (GMMA) and tcgen05.mma (UMMA).
#pragma once

#include <optional>
#include <string>

#include "generators/tile/tile.h"

namespace layoutfuzz::tile {

// The fields, with addresses and strides in bytes.
struct Descriptor {
  std::int64_t start = 0;
  std::int64_t leading_offset = 0;  // LBO
  std::int64_t stride_offset = 0;   // SBO
  Swizzle swizzle;
  std::string defect;      // Why the hardware would not take it, if it would not.
  std::string unmodelled;  // A feature in use whose addresses the decoder cannot tell.
};

Descriptor decode(std::uint64_t bits, Isa isa);

// Where the hardware reads each element, in the order of Tile::addresses. Only the extents, major
// and dtype of `operand` are used: an instruction states those, and its descriptor does not.
std::vector<std::int64_t> addresses_read(const Descriptor& descriptor, const Tile& operand);

// The descriptor that reads exactly this tile's addresses with its swizzle, if there is one. An
// illegal combination has none, since no instruction reads it.
std::optional<std::uint64_t> encode(const Tile& tile, Isa isa);

// "0x4000404000010040 (start 1024, LBO 16, SBO 1024, Sw<3,4,3>)"
std::string format_descriptor(std::uint64_t bits, Isa isa);

}  // namespace layoutfuzz::tile
