// The pass that makes a case's values plainer.
#pragma once

#include "generators/shrink/shrink_run.h"

namespace layoutfuzz {

void simplify_values(ShrinkRun& run);

}  // namespace layoutfuzz
