// A minimal case is too small to have most layouts, so a trigger is tried on larger ones that still
// fail.
#pragma once

#include "generators/shrink/editor.h"

namespace layoutfuzz {

struct Room {
  Case small;
  bool keeps_values = false;  // Counting would not fail in place of those of `small`.
  // Larger, and it fails with drawn values. A few counted elements often agree by luck: when they
  // are all clamped, all overwritten or all true.
  std::optional<Case> rich;
  bool needs_size_one = false;  // The fault goes away once no dim has size 1.
};

Room make_room(const Editor& editor, const Case& minimal, bool needs_ties);

}  // namespace layoutfuzz
