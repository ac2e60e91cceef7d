// Works out the smallest valid form of a small problem in which an offset passes 2^31 elements.
#pragma once

#include <functional>

#include "generators/draw/problem_source.h"

namespace layoutfuzz {

// The sizes of each result of a call that may still need completing. Empty if it has none.
using ResultSizes = std::function<std::vector<Dims>(Problem&)>;

enum class Growth : std::uint8_t {
  kPacked,   // Sizes grow.
  kStrided,  // The rows of one tensor lie far apart, as in a slice of a larger one.
};

// `small` is complete, and packed. Nothing where the spec allows no such form in the dims that
// were drawn.
std::optional<Enlargement> enlarge_past_int32(const ProblemSource& source, const Problem& small,
                                              Growth growth, ChoiceSource& choices,
                                              const ResultSizes& result_sizes);

}  // namespace layoutfuzz
