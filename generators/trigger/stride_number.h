// Names the width of a stride, for a fault that strides of the same kind but another width lack.
#pragma once

#include "generators/shrink/editor.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

struct StrideNumber {
  Property property;  // kStride, kStrideMultipleOf or kSpanAbove.
  std::int64_t number;
  std::optional<int> dim;  // A span has none.
};

// Nothing when no stride's width matters in the minimal case.
std::optional<StrideNumber> find_stride_number(const Editor& editor, const Case& minimal,
                                               std::size_t tensor);

}  // namespace layoutfuzz
