// How the trigger of one fault may differ between the first trigger rules and the present ones.
//
// The first named neither sequences, sentinels, ratios nor required choices, and named sizes, ranks
// and values in their place. Any other difference means that the kernel has changed.
#pragma once

#include "generators/draw/problem_source.h"
#include "generators/trigger/trigger.h"

namespace layoutfuzz {

// False where the present rules give the same trigger, so that nothing has to be run.
bool may_be_restated(const Operator& op, const Trigger& old);

// `stored` is the case that `old` was named on.
bool is_restatement(const ProblemSource& source, const Case& stored, const Trigger& old,
                    const Trigger& now);

}  // namespace layoutfuzz
