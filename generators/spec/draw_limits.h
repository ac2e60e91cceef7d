// How large, and of which dtypes, the tensors of one draw should be.
#pragma once

#include <vector>

#include "generators/case/dtype.h"

namespace layoutfuzz {

inline constexpr std::int64_t kLeastLongDim = 512;

struct DrawLimits {
  std::int64_t elements = 64;  // What one tensor should stay within.
  bool allow_empty = false;
  bool prefer_long = false;  // Spend the elements on one dim.
  bool balanced = false;     // Spend them on two, so that a tiled kernel has many tiles both ways.
  bool large_dims = false;   // Each size is either in the hundreds or thousands, or tiny.
  bool long_dim = false;     // One size takes nearly all the elements, and the others are tiny.
  std::vector<DType> dtypes;
};

}  // namespace layoutfuzz
