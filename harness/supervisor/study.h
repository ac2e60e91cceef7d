// Follows one failure of a search to all the findings that it leads to.
#pragma once

#include "harness/supervisor/investigation.h"
#include "harness/supervisor/ledger.h"

namespace layoutfuzz {

// How often a stored finding must run to fail again, if it is flaky.
std::int64_t tries_to_repeat(const Reproducer& finding);

struct Study {
  const Subject& subject;
  DrawSettings draw;
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  int patience = 1;  // See Ledger::is_worth_study.
  std::function<void(Reproducer)> found;
  std::function<void(const Note&)> noted;

  // Passes over what the ledger explains, and adds to it what is learnt.
  void follow(Runner& runner, Failure failure, Ledger& ledger) const;
};

}  // namespace layoutfuzz
