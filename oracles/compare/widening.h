// A call in a wider floating type: for an exact reference, and for one that lacks the narrow type.
#pragma once

#include "generators/case/call.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

// Whether it is floating, and less precise than float32.
bool is_narrow(const Tensor& tensor);

// Every floating tensor and dtype argument narrower than `real`, in that precision.
Call widened(Call call, DType real);
// The results of `call` widened to float32, in the dtype of its first narrow tensor.
Results narrowed(const Call& call, Results wide);

}  // namespace layoutfuzz
