// From a failure that can be repeated to a minimal case, its trigger and its exact kind.
#pragma once

#include "harness/triage/reproduction.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

struct Minimised {
  Reproducer finding;           // Not confirmed yet.
  std::vector<Failure> others;  // Other bugs, met on the way.
  // A case that failed on the way and does not fail again. The trigger then names what happened to
  // pass.
  std::optional<Json> wavering;
  bool only_seemed_steady = false;  // As a race does on a large case.
  bool is_late = false;             // The deadline passed after the trigger was named.
};

struct MinimisationTask {
  const Subject& subject;
  const Domain& domain;  // The subject's, or one with fewer dtypes.
  const Reproduction& reproduction;
  std::vector<Kind> also;   // What the failure showed amid harsher poison.
  std::int64_t budget = 0;  // Of calls for shrinking.
  const TimeLimit& time;
};

Minimised minimise(CaseRunner& runner, const MinimisationTask& task);

}  // namespace layoutfuzz
