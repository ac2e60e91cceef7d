// A half-precision atomic addition works on an aligned pair of elements, and adds zero to the other
// one. That changes no number, but it makes a NaN the canonical one, which is no stray write.
#pragma once

#include <cstring>

#include "generators/case/call.h"

namespace layoutfuzz {

// For an element beside an argument, whose dtype is known.
inline bool is_paired_atomic_residue(DType dtype, const std::byte* before, const std::byte* after) {
  return is_nan(read_number(dtype, before)) && is_nan(read_number(dtype, after));
}

// How many bytes from `end` on are such a residue, after an allocation of `bytes` bytes. Its dtype
// is unknown, so only the NaN that is canonical in both float16 and bfloat16 counts.
inline std::int64_t paired_atomic_residue_after(const std::byte* end, std::int64_t bytes,
                                                std::uint8_t fill) {
  constexpr std::uint16_t kCanonicalNaN = 0x7FFF;
  const bool is_residue = bytes % 4 == 2 && fill == kNaNFill &&
                          std::memcmp(end, &kCanonicalNaN, sizeof kCanonicalNaN) == 0;
  return is_residue ? sizeof kCanonicalNaN : 0;
}

}  // namespace layoutfuzz
