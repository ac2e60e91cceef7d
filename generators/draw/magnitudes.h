// Floating values beyond the ordinary grid: large, tiny, mixed, far from zero, or with every digit
// in use.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/draw/problem.h"

namespace layoutfuzz {

// Both change the values that a problem has, within its rules.
void draw_magnitudes(Problem& problem, ChoiceSource& choices);
// Terms of one sign, on which a narrow accumulator stalls. With `may_be_extreme` it may overflow.
void draw_terms_of_long_sum(Problem& problem, bool may_be_extreme, ChoiceSource& choices);

}  // namespace layoutfuzz
