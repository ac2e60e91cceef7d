// A minimal case is too small to have most layouts, so a trigger is tried on larger ones that still
// fail.
#pragma once

#include "generators/shrink/editor.h"

namespace layoutfuzz {

struct EnlargedCases {
  Case widened;  // With no dim of size 1, and with two dims, as far as it then still fails.
  bool keeps_values = false;  // The fault needs the values of `widened`; counting values pass.
  // Larger still, and it fails with random values. A few counting values often agree by luck: when
  // they are all clamped, all overwritten or all true.
  std::optional<Case> random;
  bool needs_size_one = false;  // The fault goes away once no dim has size 1.
};

// Undoes broadcasting, and adds `growth` to every size from 1 to `largest`.
std::optional<Case> grown(const Editor& editor, const Case& original, std::int64_t largest,
                          std::int64_t growth);

EnlargedCases enlarge(const Editor& editor, const Case& minimal, bool needs_ties);

}  // namespace layoutfuzz
