// The layouts that an operator with an example or a recorded call gets besides the drawn ones.
#pragma once

#include "generators/draw/problem.h"

namespace layoutfuzz {

// Each leaves a tensor packed where its contract or its role forbids the layout. Call
// restore_invariants after it.
void lay_out_as_example(Problem& problem);
void lay_out_as_given(Problem& problem, const Call& given);
void lay_out_for_sweep(Problem& problem, SweepStep step);
// Drawn layouts have huge strides only on tiny tensors, and an example has just one size.
void widen_outer_strides(Problem& problem);

}  // namespace layoutfuzz
