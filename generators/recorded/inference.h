// The first guess about a recorded call, from what was recorded alone.
#pragma once

#include "generators/recorded/guess.h"
#include "generators/recorded/recording.h"

namespace layoutfuzz {

// Sizes that were always equal are one symbol, and fixed. No values are needed.
Guess equal_sizes(const RecordedCall& recorded);

// Adds what the integers mean and how sizes follow each other, and frees the other symbols.
// `values` are those of load_values().
Guess infer(const RecordedCall& recorded, const std::vector<Tensor>& values);

// Keeps every index tensor as it was recorded, and so the sizes that it has or surely refers to.
void keep_integers_verbatim(Guess& guess);

}  // namespace layoutfuzz
