// The shrink passes that lower sizes and ranks.
#pragma once

#include "generators/shrink/shrink_run.h"

namespace layoutfuzz {

void clamp_sizes(ShrinkRun& run);
void drop_dims(ShrinkRun& run);
void lower_sizes(ShrinkRun& run);
void lower_multiples(ShrinkRun& run);
void simplify_operand_ranks(ShrinkRun& run);
void flatten(ShrinkRun& run);
void cut_slices(ShrinkRun& run);

// An offset that overflows needs the whole span of the view, however few elements are left.
bool may_need_span(const Layout& layout);

}  // namespace layoutfuzz
