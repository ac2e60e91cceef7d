// Tiles as text, in CuTe's notation. Every parse failure is an InputError.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "generators/tile/tile.h"

namespace layoutfuzz::tile {

// What one line of CuTe's output says.
struct PrintedLayout {
  std::array<Mode, 2> modes;
  std::optional<Swizzle> swizzle;
  std::optional<std::int64_t> element_bits;
  std::optional<std::int64_t> address;  // In bytes, of a pointer.
  std::int64_t offset = 0;              // In elements, of a composed layout.
};

// "(64,16):(64,1)" or "Sw<3,4,3> o smem_ptr[16b](unset) o (_64,_16):(_64,_1)". An error points at
// the column.
PrintedLayout parse_layout(std::string_view text);
// "3,4,3", "Sw<3,4,3>", or the width: "none", "32B", "64B" or "128B".
Swizzle parse_swizzle(std::string_view text);
Major parse_major(std::string_view text);
// Also takes "tf32". Refuses what no tensor core reads through a descriptor.
DType parse_operand_dtype(std::string_view text);

std::string format_layout(const std::array<Mode, 2>& modes);
std::string format_mode(const Mode& mode);
std::string format_swizzle(const Swizzle& swizzle);  // "3,4,3"
std::string format_major(Major major);
// "Sw<3,4,3> o (64,16):(64,1), K-major bfloat16 at byte 1024"
std::string format_tile(const Tile& tile);
// What an encoder is called with: [64,16], [64,1], [3,4,3], "K", 16, 1024
std::string python_arguments(const Tile& tile);
// The `layoutfuzz explain` command for a tile.
std::string explain_command(const Tile& tile, Isa isa);

}  // namespace layoutfuzz::tile
