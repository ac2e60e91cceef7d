// Follows one failure of a search to all the findings that it leads to.
#pragma once

#include <deque>

#include "harness/triage/isolation.h"
#include "harness/triage/primitives.h"

namespace layoutfuzz {

// Runs `input`, the normalised case of `stored`, until it fails or has run as often as a flaky
// finding needs. `full` is as in a TrialRequest.
Verdict check_again(Runner& runner, const Subject& subject, const Json& input,
                    const Reproducer& stored, bool full);

// How long one operator's failures may be studied, unless the user says.
double default_shrink_seconds(const Settings& settings);

struct Study {
  const Subject& subject;
  DrawSettings draw;
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  double shrink_seconds = 0;  // With what the ledger has used.
  bool is_thorough = false;   // The cases are few and fixed, so fewer failures are passed over.
  Primitives* primitives = nullptr;
  std::function<void(Reproducer)> found;
  std::function<void(const Note&)> noted;

  // Passes over what the ledger explains, and adds to it what is learnt. Returns what the case
  // should count as, which is a failure only where a finding accounts for it; or nothing, when the
  // deadline has left it undecided.
  std::optional<Outcome> follow(Runner& runner, Failure failure, KnownFaults& ledger) const;

 private:
  // These add to `others` the failures that they meet on the way, and throw OutOfTime.
  Outcome follow_families(Runner& runner, Failure failure, KnownFaults& ledger,
                          std::deque<Failure>& others) const;
  Outcome follow_lead(Runner& runner, Lead lead, KnownFaults& ledger, std::deque<Failure>& others) const;
  Outcome accept(Runner& runner, Family family, Conclusion conclusion, KnownFaults& ledger,
                 std::deque<Failure>& others) const;
  bool is_known_unsteady_fault(Runner& runner, Lead& lead, KnownFaults& ledger) const;
  bool blames_primitive(Runner& runner, const Reproducer& finding) const;
};

}  // namespace layoutfuzz
