// Finds the least that a script needs to show a finding, by running it. It starts from plain
// PyTorch, and adds an aid only where a run calls for one.
#pragma once

#include <functional>

#include "harness/process/script_runner.h"

namespace layoutfuzz {

// As ScriptRunner::run.
using RunScript = std::function<ScriptOutcome(const ShortScript&, std::int64_t position)>;

// `plan` has the public names. Nothing if no short script shows the fault.
std::optional<ScriptPlan> shrink_script(const Reproducer& finding, ScriptPlan plan,
                                        const RunScript& run);

}  // namespace layoutfuzz
