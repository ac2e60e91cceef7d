// Gives a problem of any shape the values of a recorded call. They keep what no rule can say, such
// as boxes whose corners are in order.
#pragma once

#include <span>

#include "generators/draw/problem.h"

namespace layoutfuzz {

enum class Fidelity : std::uint8_t {
  kExact,
  kVaried,   // The same, but a constant input is varied, since it would hide every wrong address.
  kAdapted,  // The same, cropped or tiled, and drawn where that breaks a rule.
  kExtremeIndices,  // The same, but every index tensor reaches its bound.
};

// Sets each rule's `example`. `values` are those of load_values().
void adopt_values(Problem& problem, std::span<const Tensor> values, Fidelity fidelity,
                  std::uint64_t seed);

}  // namespace layoutfuzz
