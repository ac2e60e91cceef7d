// Follows one failure of a search to all the findings that it leads to.
#pragma once

#include <deque>

#include "harness/supervisor/investigation.h"
#include "harness/supervisor/ledger.h"

namespace layoutfuzz {

// Runs `input`, the normalised case of `stored`, until it fails or has run as often as a flaky
// finding needs. `full` is as for Runner::check.
Verdict check_again(Runner& runner, const Subject& subject, const Json& input,
                    const Reproducer& stored, bool full);

struct Study {
  const Subject& subject;
  DrawSettings draw;
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  int patience = 1;  // See Ledger::is_worth_study.
  std::function<void(Reproducer)> found;
  std::function<void(const Note&)> noted;

  // Passes over what the ledger explains, and adds to it what is learnt. Returns what the case
  // should count as, which is a failure only where a finding accounts for it.
  Outcome follow(Runner& runner, Failure failure, Ledger& ledger) const;

 private:
  // These two add to `others` the failures that they meet on the way.
  Outcome follow_families(Runner& runner, Failure failure, Ledger& ledger,
                          std::deque<Failure>& others) const;
  Outcome follow_lead(Runner& runner, Lead lead, Ledger& ledger, std::deque<Failure>& others) const;
};

}  // namespace layoutfuzz
