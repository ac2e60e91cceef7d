// Which values a fault needs of an argument that has no default, and of which the spec lists a few.
#pragma once

#include "generators/trigger/condition.h"
#include "generators/trigger/enlarged_cases.h"

namespace layoutfuzz {

// Nothing unless one of its other values passes.
std::optional<Condition> find_choice_condition(const Editor& editor, const Case& minimal,
                                               const EnlargedCases& enlarged, std::size_t argument);

}  // namespace layoutfuzz
