// Makes any target's calls in the mode that a case asks for. python/layoutfuzz/_worker/modes.py
// does the work, with the fragments that exported scripts use too.
#pragma once

#include "targets/python/conversions.h"
#include "targets/target.h"

namespace layoutfuzz {

std::unique_ptr<Target> with_call_modes(std::unique_ptr<Target> target, py::Object modes);

}  // namespace layoutfuzz
