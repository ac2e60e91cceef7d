// Turns a shrunk case into a trigger. Shrinking has removed every oddity that does not matter;
// what remains is to find the most general name for each that does.
#pragma once

#include "generators/shrink/editor.h"
#include "generators/trigger/trigger.h"

namespace layoutfuzz {

struct Explanation {
  Case minimal;
  Trigger trigger;
  std::optional<Case> undone;  // A neighbour without the trigger.
  // The probe ran out. What it could not test stays in the trigger, which may so be too narrow.
  bool is_cut_short = false;
};

Explanation explain_case(const ProblemSource& source, Probe& probe, Case minimal);

}  // namespace layoutfuzz
