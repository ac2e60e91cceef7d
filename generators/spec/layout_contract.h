// The layouts that a kernel promises to handle. Generation and shrinking stay inside it.
#pragma once

#include <string>
#include <vector>

#include "generators/case/layout_class.h"

namespace layoutfuzz {

struct LayoutContract {
  ClassSet forbidden = 0;
  bool last_dim_contiguous = false;
  std::int64_t pointer_alignment = 1;  // Bytes.
  std::int64_t row_alignment = 1;      // Bytes; applies to every stride but the last.
  std::string same_strides_as;         // Another argument, where it has the same shape.

  // "contiguous", "last dim contiguous", "16-byte aligned", "16-byte aligned rows", "no <class>",
  // "same strides as <argument>".
  void add(const std::string& clause);
  // Of this tensor alone: see Problem::leader_of for the strides that it shares.
  bool admits(const Call& call, std::size_t tensor) const;
};

}  // namespace layoutfuzz
