// The shrink passes for tensor cases.
#pragma once

#include "generators/shrink/editor.h"

namespace layoutfuzz {

Case shrink_case(const ProblemSource& source, Probe& probe, Case failing);

}  // namespace layoutfuzz
