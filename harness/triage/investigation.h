// What a confirmed finding gains before it is reported. The finding stands without any of it, so a
// step that fails, or finds no time, is left out.
#pragma once

#include "harness/process/runner.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// The source line, and the kernels that were launched.
void add_site(Runner& runner, Reproducer& finding);

// Where the search for the shortest script that shows a fault starts.
struct ScriptTask {
  ScriptPlan plan;
  double timeout = 0;
};

// Nothing for a finding that keeps its full script. In a hurry, no script waits for an autotuner,
// though one without pinning might have been shorter.
std::optional<ScriptTask> plan_script(Runner& runner, const Reproducer& finding,
                                      bool is_in_hurry = false);
void add_script(ScriptRunner& scripts, const ScriptTask& task, Reproducer& finding);

// All of those.
void investigate(Runner& runner, Reproducer& finding);

}  // namespace layoutfuzz
