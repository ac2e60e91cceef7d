// Names the width of a stride, for a fault that strides of the same kind but another width lack.
#pragma once

#include "generators/shrink/editor.h"

namespace layoutfuzz {

struct StrideNumber {
  std::string name;        // stride_N, stride_multiple_of_N or span_above_N.
  std::optional<int> dim;  // A span has none.
};

// Nothing when no stride's width matters in the minimal case.
std::optional<StrideNumber> find_stride_number(const Editor& editor, const Case& minimal,
                                               std::size_t tensor);

// Whether a layout may have one of those properties; nothing for any other name.
std::optional<bool> has_stride_number(const Layout& layout, const std::string& name);

}  // namespace layoutfuzz
