// Exact questions about results, which need no spec and no tolerance.
#pragma once

#include "oracles/verdict/observation.h"

namespace layoutfuzz {

// Whether both are None, or of one dtype and one shape.
bool are_shaped_alike(const Result& first, const Result& second);
bool are_identical(const Results& first, const Results& second);
bool have_same_metadata(const Results& first, const Results& second);
// Rounds each floating result to the floating dtype that its counterpart in `model` has.
Results in_dtypes_of(const Results& model, Results results);
bool is_all_finite(const Results& results);
// Whether agreeing with these results would prove nothing: they are all NaN, or many and all zero.
bool is_vacuous(const Results& results);

}  // namespace layoutfuzz
