// What a confirmed finding gains before it is reported. The finding stands without any of it, so a
// step that fails, or finds no time, is left out.
#pragma once

#include "harness/process/runner.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// The source line, and the kernels that were launched.
void add_site(Runner& runner, Reproducer& finding);

// That, and the plan of the shortest script that shows the fault. In a hurry, no script waits for
// an autotuner, though one without pinning might have been shorter.
void investigate(Runner& runner, Reproducer& finding, bool is_in_hurry = false);

}  // namespace layoutfuzz
