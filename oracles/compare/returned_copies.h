// A kernel and its reference may differ in whether they return a copy of an argument that they
// update in place. Their results are then paired by what they hold, not by number.
#pragma once

#include <optional>

#include "generators/spec/operator.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

// For each expected result, the position of the actual one that must agree with it. Nothing stands
// for an argument that the reference leaves as it was, because it returns the update instead.
using Pairing = std::vector<std::optional<std::size_t>>;

// Nothing unless such copies explain why the counts differ.
std::optional<Pairing> pair_around_copies(const Operator& op, const Call& call,
                                          const Results& expected, const Results& actual);

// Whether the result is an argument that should be updated in place, and holds what it held before.
bool is_untouched(const Operator& op, const Call& call, const Result& result);

}  // namespace layoutfuzz
