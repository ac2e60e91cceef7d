// The shrink passes that make strides, addresses and lazy bits plain.
#pragma once

#include "generators/shrink/shrink_run.h"

namespace layoutfuzz {

void pack_tensors(ShrinkRun& run);
void simplify_layouts(ShrinkRun& run);

}  // namespace layoutfuzz
