// From one family of a failure to one finding: reproduces, minimises and confirms it.
#pragma once

#include <functional>
#include <limits>

#include "harness/triage/reproduction.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

inline constexpr std::int64_t kDefaultShrinkBudget = 600;

struct IsolationTask {
  Failure failure;
  Family family;
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  EarlierCases earlier;
  std::vector<DType> dtypes;  // Those that shrinking may move to; empty for all.
  double seconds = std::numeric_limits<double>::infinity();  // Then it is saved as it stands.
  // What the operator's other faults make necessary.
  bool needs_fresh = false;
  bool is_amid_flakes = false;
  // The failure may be a generic kernel's, and such kernels may serve to shrink it.
  bool allows_generic = false;
  // If set, it spares a fresh worker for a finding that was confirmed before.
  std::function<bool(const Reproducer&)> is_known;
};

struct IsolationResult {
  std::optional<Reproducer> finding;  // Without its environment.
  std::optional<Note> note;           // Why there is no finding.
  std::vector<Failure> others;        // Other bugs, met on the way.
  bool is_late = false;               // The deadline cut it short.
  bool is_only_generic = false;       // The real kernel does not share the failure.
};

IsolationResult isolate(CaseRunner& runner, const Subject& subject, const IsolationTask& task);

// The family to isolate first. A wrong result says the most about its cause, and the others that
// vanish with its trigger are then known to be the same bug.
Family leading_family(const Verdict& verdict);

}  // namespace layoutfuzz
