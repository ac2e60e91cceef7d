// From a failure to a finding: reproduce it, shrink it, explain it, and confirm it in a fresh
// worker.
#pragma once

#include <functional>

#include "harness/supervisor/case_probe.h"

namespace layoutfuzz {

inline constexpr std::int64_t kDefaultShrinkBudget = 600;

struct Lead {
  Failure failure;
  Kind family;
  // The case that ran so many before it, if there was one.
  std::function<std::optional<Json>(std::int64_t)> earlier;
  std::vector<DType> dtypes;  // Those that shrinking may move to; empty for all.
};

struct Conclusion {
  std::optional<Reproducer> finding;  // Without its environment.
  std::optional<Note> note;           // Why there is no finding.
  std::vector<Failure> others;        // Other bugs, met on the way.
};

// `is_known` spares a fresh worker for a finding that was confirmed before.
Conclusion investigate(Runner& runner, const Subject& subject, const Lead& lead,
                       std::int64_t budget,
                       const std::function<bool(const Reproducer&)>& is_known = nullptr);

// The family to study first. A wrong result says the most about its cause, and the others that
// vanish with its trigger are then known to be the same bug.
Kind leading_family(const Verdict& verdict);

}  // namespace layoutfuzz
