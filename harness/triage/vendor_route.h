// A vendor backend picks its kernels once, when it is imported, so its native ones can only be
// asked in another process. That process gives the third opinion on a confirmed finding.
#pragma once

#include "harness/triage/isolation.h"

namespace layoutfuzz {

// Adds the route's opinion to the finding, or turns into a note one that is the platform's own.
// Without a native route it changes nothing.
Conclusion ask_native_route(Launcher& launcher, const Subject& subject, Conclusion conclusion);

}  // namespace layoutfuzz
