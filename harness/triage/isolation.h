// From a failure to a finding: reproduce it, shrink it, explain it, and confirm it in a fresh
// worker.
#pragma once

#include <functional>
#include <limits>

#include "harness/triage/reproduction.h"

namespace layoutfuzz {

inline constexpr std::int64_t kDefaultShrinkBudget = 600;

struct Lead {
  Failure failure;
  Family family;
  EarlierCases earlier;
  std::vector<DType> dtypes;  // Those that shrinking may move to; empty for all.
  double seconds = std::numeric_limits<double>::infinity();  // Then it is saved as it stands.
  // What the operator's other faults make necessary.
  bool needs_fresh = false;
  bool is_amid_flakes = false;
};

struct Conclusion {
  std::optional<Reproducer> finding;  // Without its environment.
  std::optional<Note> note;           // Why there is no finding.
  std::vector<Failure> others;        // Other bugs, met on the way.
  bool is_late = false;               // The deadline cut it short.
};

// Whether a call that outlasted --timeout does so in a fresh worker too, given time to set up.
// Where it is the setting up that takes so long, the launcher allows for that from then on.
Verdict check_patiently(Runner& runner, const Subject& subject, const Json& input);

// `is_known` spares a fresh worker for a finding that was confirmed before.
Conclusion investigate(Runner& runner, const Subject& subject, const Lead& lead,
                       std::int64_t budget,
                       const std::function<bool(const Reproducer&)>& is_known = nullptr);

// The family to study first. A wrong result says the most about its cause, and the others that
// vanish with its trigger are then known to be the same bug.
Kind leading_family(const Verdict& verdict);

}  // namespace layoutfuzz
