// Conditions that every valid call meets. They tell nothing about a fault, so no trigger names
// them.
#pragma once

#include "generators/draw/problem_source.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

// Whether the spec allows nothing near the case that lacks a condition on a tensor's shape or
// values. It runs no kernel.
bool is_forced(const ProblemSource& source, const Case& meeting, const Condition& condition);

}  // namespace layoutfuzz
