// Turns a shrunk case into a trigger. Shrinking has removed every oddity that does not matter;
// what remains is to find the most general name for each that does.
#pragma once

#include "generators/shrink/editor.h"
#include "generators/trigger/trigger.h"

namespace layoutfuzz {

struct Explanation {
  Case minimal;
  Trigger trigger;
  std::optional<Case> undone;
};

Explanation explain_case(const Editor& editor, Case minimal);

}  // namespace layoutfuzz
