// The value that marks an unused slot among indices, such as -1.
#pragma once

#include "generators/draw/problem.h"

namespace layoutfuzz {

// The spec's `padding`, or else the only negative value that it ever allows in an integer tensor.
std::optional<std::int64_t> sentinel_of(const Problem& problem, std::size_t tensor);

// Values that keep the tensor's rule, with its sentinels left in place where they can be.
std::shared_ptr<const Bytes> redrawn_around_sentinel(const Problem& problem, std::size_t tensor);

}  // namespace layoutfuzz
