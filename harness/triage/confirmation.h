// Runs a finding again, in a fresh worker and as often as it needs.
#pragma once

#include "harness/triage/reproduction.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Records how often the finding fails, and the first such verdict with every opinion. False when it
// never does. It starts in the worker at hand.
bool confirm(CaseRunner& runner, const Subject& subject, const ReproOptions& options,
             const TimeLimit& time, Reproducer& finding);

// Whether a call that outlasted --timeout does so in a fresh worker too, given time to set up.
// Where it is the setting up that takes so long, the runner allows for that from then on.
Verdict check_patiently(CaseRunner& runner, const Subject& subject, const Json& input);

// Runs `input`, the normalised case of `stored`, until it fails or has run as often as a flaky
// finding needs. `full` is as in TrialOptions.
Verdict check_again(CaseRunner& runner, const Subject& subject, const Json& input,
                    const Reproducer& stored, bool full);

}  // namespace layoutfuzz
