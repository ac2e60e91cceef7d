#include "harness/process/death.h"

#include <gtest/gtest.h>

namespace layoutfuzz {
namespace {

Death abort_in(Phase phase) {
  return {phase, DeathKind::kDied, Crash{Crash::Cause::kSignal, SIGABRT}};
}

TEST(Death, OutsideTheCandidateOrOfMemoryMayBeDueToEarlierCalls) {
  EXPECT_TRUE(abort_in(Phase::kHarness).may_be_aftermath());
  EXPECT_TRUE(abort_in(Phase::kReference).may_be_aftermath());
  EXPECT_TRUE((Death{Phase::kCandidate, DeathKind::kOutOfMemory}.may_be_aftermath()));
}

TEST(Death, InACallOrOfTimeBelongsToItsCase) {
  for (const Phase phase : {Phase::kCandidate, Phase::kCompiling, Phase::kGuess})
    EXPECT_FALSE(abort_in(phase).may_be_aftermath());
  EXPECT_FALSE((Death{Phase::kHarness, DeathKind::kTimedOut}.may_be_aftermath()));
}

TEST(Death, IsAFailureOnlyInTheCandidate) {
  EXPECT_EQ(verdict_of(abort_in(Phase::kCandidate)).outcome, Outcome::kFailed);
  EXPECT_EQ(verdict_of(abort_in(Phase::kReference)).outcome, Outcome::kInvalid);
  EXPECT_EQ(verdict_of(abort_in(Phase::kHarness)).outcome, Outcome::kInvalid);
}

}  // namespace
}  // namespace layoutfuzz
