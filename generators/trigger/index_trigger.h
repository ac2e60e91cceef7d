// Whether a fault needs one particular value among indices, such as the -1 of an unused slot.
#pragma once

#include "generators/trigger/condition.h"
#include "generators/trigger/enlarged_cases.h"

namespace layoutfuzz {

// The tensor's sentinel, if the fault goes away with ordinary indices in its place.
std::optional<std::int64_t> find_needed_sentinel(const Editor& editor, const Case& minimal,
                                                 const EnlargedCases& enlarged, std::size_t tensor);

// Of indices that have to be negative: whether the spec allows others than -1, and those pass.
bool needs_minus_one(const Editor& editor, const Case& minimal, std::size_t tensor);

// A zero or a negative number among bounded whole numbers. Those are as ordinary as any other to
// shrinking and to a random draw, so neither tells that they matter.
std::optional<Condition> find_index_condition(const Editor& editor, const Case& minimal);

}  // namespace layoutfuzz
