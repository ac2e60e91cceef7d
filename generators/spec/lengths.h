// The lengths of the sequences in a batch: lengths() and offsets() of docs/specs.md.
#pragma once

#include "generators/spec/functions.h"

namespace layoutfuzz {

// lengths(count, low, high, total)
Value choose_lengths(const Invocation& call);

// From 0 to the sum, as in cu_seqlens.
Dims offsets_of(const Dims& lengths);
// The way back. Offsets that fall give an empty sequence.
Dims lengths_between(const Dims& offsets);

}  // namespace layoutfuzz
