// A vendor backend picks its kernels once, when it is imported, so its own ones can only be asked
// in another process. That process gives the third opinion on a confirmed finding.
#pragma once

#include "harness/triage/isolation.h"

namespace layoutfuzz {

// Adds the route's opinion to the finding, or turns into a note one that is the platform's own.
// Without such a route it changes nothing.
IsolationResult ask_vendor_route(CaseRunner& runner, const Subject& subject,
                                 IsolationResult result);

}  // namespace layoutfuzz
