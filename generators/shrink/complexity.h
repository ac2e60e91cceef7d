// What "simpler" means for a tensor case.
#pragma once

#include "generators/case/call.h"
#include "generators/shrink/shrinker.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

// In order: earlier calls, dtypes, special values, oddities, elements, rank, the size of strides
// and offsets, arguments, surroundings, values. Oddities come before elements so that shrinking
// never trades a bug for one that needs an empty or scalar tensor.
Complexity complexity_of(const Operator& op, const Case& tensor_case);

}  // namespace layoutfuzz
