// Whether a fault depends on the ratio of two sizes, as on the heads of grouped-query attention.
#pragma once

#include "generators/shrink/editor.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

// A ratio is named only if it decides at two divisors, since at one it is just a size.
std::optional<Condition> find_ratio_condition(const Editor& editor, const Case& minimal);

// Whether a condition on one of the two sizes only tells what the ratio made of them.
bool follows_from_ratio(const Condition& condition, const Condition& ratio, const Call& minimal);

}  // namespace layoutfuzz
