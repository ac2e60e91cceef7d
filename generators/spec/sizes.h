// Where sizes, ranks and dtypes are drawn: mostly small, and dense around block boundaries.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/case/dtype.h"
#include "generators/case/value.h"

namespace layoutfuzz {

inline constexpr std::int64_t kDefaultMaxRank = 8;

// Needs low <= high.
std::int64_t draw_size(ChoiceSource& choices, std::int64_t low, std::int64_t high,
                       bool prefer_long);
// Many tiles of any usual width, and mostly a partial one. Needs low <= high.
std::int64_t draw_large_size(ChoiceSource& choices, std::int64_t low, std::int64_t high);
std::int64_t draw_rank(ChoiceSource& choices, std::int64_t low, std::int64_t high);
// The hinted dtype's name when it is among `dtypes`, else one of them.
Value choose_dtype(ChoiceSource& choices, const std::vector<DType>& dtypes, const Value* hint);

}  // namespace layoutfuzz
