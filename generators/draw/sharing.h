// Draws which tensors of a call lie in one storage.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/draw/problem.h"

namespace layoutfuzz {

// Lets two tensors share a storage, where they can: as one tensor passed twice, an input passed as
// the output, slices of a fused buffer, or two views from one address, such as x and x.t().
void draw_sharing(Problem& problem, ChoiceSource& choices);

}  // namespace layoutfuzz
