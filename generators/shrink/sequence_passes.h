// The shrink pass for the sequences of a ragged batch.
#pragma once

#include "generators/shrink/shrink_run.h"

namespace layoutfuzz {

// Fills the empty sequences, drops sequences, and shortens the rest.
void simplify_sequences(ShrinkRun& run);

}  // namespace layoutfuzz
