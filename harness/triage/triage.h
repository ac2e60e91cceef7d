// Follows one failure of a search to all the findings that it leads to. See docs/architecture.md.
#pragma once

#include "harness/triage/isolation.h"
#include "harness/triage/primitives.h"

namespace layoutfuzz {

// How long the triage of one operator may take, unless the user says.
double default_shrink_seconds(const Settings& settings);

struct TriageOptions {
  DrawSettings draw;
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  double shrink_seconds = 0;  // With what the operator's triage has used so far.
  bool is_thorough = false;   // The cases are few and fixed, so fewer failures are passed over.
  Primitives* primitives = nullptr;
  std::function<void(Reproducer)> found;
  std::function<void(const Note&)> noted;
  std::function<bool(Reproducer&)> is_shown_by_script;  // See IsolationTask.
};

// Passes over what `known` explains, and adds to it what is learnt. Returns what the case should
// count as, which is a failure only where a finding accounts for it; or nothing, when the deadline
// has left it undecided.
std::optional<Outcome> triage(CaseRunner& runner, const Subject& subject, Failure failure,
                              KnownFaults& known, const TriageOptions& options);

}  // namespace layoutfuzz
