// The lengths of the sequences in a batch: lengths() and offsets() of docs/specs.md.
#pragma once

#include "generators/spec/functions.h"

namespace layoutfuzz {

// lengths(count, low, high, total)
Value choose_lengths(const Invocation& call);

std::int64_t sum_of(const Dims& lengths);
// The longest are cut first and the shortest grow last, since a fault often needs an empty one.
// None grows past `high` while another has room.
void fit_to_total(Dims& lengths, std::int64_t total, std::int64_t high);

// From 0 to the sum, as in cu_seqlens.
Dims offsets_of(const Dims& lengths);
// The way back. Offsets that fall give an empty sequence.
Dims lengths_between(const Dims& offsets);

}  // namespace layoutfuzz
