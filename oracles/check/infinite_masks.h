// Infinities that are ordinary input, such as the -inf of an additive mask or of an empty
// log-sum-exp. A kernel may have its own convention for other NaNs and infinities, but not these.
#pragma once

#include "generators/draw/problem.h"
#include "oracles/compare/conditioning.h"

namespace layoutfuzz {

// Whether the spec lists the tensor's non-finite values, or its example has them.
bool holds_declared_infinities(const Operator& op, const Tensor& tensor);

// Whether the reference tests for the call's other infinities, as `isinf` does: its results are
// finite, are not what huge values give, and would not be finite on NaN.
bool are_infinities_marks(const Operator& op, const Call& packed, const RunReference& run);

// Puts -inf in whole slices of some inputs, and keeps it only if it is such a mark.
bool try_infinite_marks(Problem& problem, ChoiceSource& choices, const RunReference& run);

}  // namespace layoutfuzz
