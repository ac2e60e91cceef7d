// Runs a failing call again under a Watch, to name the line that strayed. A wrong line is worse
// than none, so an access that may be harmless is named only once it is seen to matter.
#pragma once

#include "oracles/check/executor.h"
#include "oracles/watch/watch.h"

namespace layoutfuzz {

Location locate(const Operator& op, const Case& failing, const Symptom& symptom, Kernel& kernel,
                Executor& executor, Watch& watch);

}  // namespace layoutfuzz
