#include "harness/steering/steering.h"

#include <gtest/gtest.h>

namespace layoutfuzz {
namespace {

constexpr double kPlainCallSeconds = 0.001;
constexpr double kStreamCallSeconds = 0.1;

// Returns how many calls on streams were allowed in a row.
int spend_on_streams(StreamBudget& budget) {
  int calls = 0;
  for (; calls < 1000 && budget.allows(CallMode::kLateInputs); ++calls)
    budget.charge(CallMode::kLateInputs, kStreamCallSeconds);
  return calls;
}

TEST(StreamBudget, AllowsTheFirstChecksBeforeAnyOtherCaseHasRun) {
  StreamBudget budget;
  EXPECT_EQ(spend_on_streams(budget), 25);
}

TEST(StreamBudget, OnceSpentHoldsBackOnlyTheModesOnStreams) {
  Steering steering;
  spend_on_streams(steering.streams);
  const auto is_wasteful = [&](CallMode mode) {
    return steering.is_wasteful({.mode = mode}, {}, Outsize::kNone, 0);
  };
  for (const CallMode mode : {CallMode::kLateInputs, CallMode::kCudaGraph, CallMode::kEarlyRead})
    EXPECT_TRUE(is_wasteful(mode)) << name_of(mode);
  for (const CallMode mode : {CallMode::kPlain, CallMode::kSecondBackward, CallMode::kFakeKernel})
    EXPECT_FALSE(is_wasteful(mode)) << name_of(mode);
}

TEST(StreamBudget, KeepsChecksToASmallShareOfALongSearch) {
  constexpr int kPlainCalls = 100'000;
  StreamBudget budget;
  spend_on_streams(budget);
  int stream_calls = 0;
  for (int call = 0; call < kPlainCalls; ++call) {
    budget.charge(CallMode::kPlain, kPlainCallSeconds);
    stream_calls += spend_on_streams(budget);
  }
  EXPECT_NEAR(stream_calls * kStreamCallSeconds / (kPlainCalls * kPlainCallSeconds), 0.04, 0.002);
}

TEST(OutsizeBudget, ForgivesTheLongestCaseAndThenWaitsForOrdinaryOnes) {
  OutsizeBudget budget;
  budget.charge(Outsize::kNone, 1);
  budget.charge(Outsize::kPastInt32, 30);
  EXPECT_TRUE(budget.allows(Outsize::kPastInt32));
  budget.charge(Outsize::kPastInt32, 1);
  EXPECT_FALSE(budget.allows(Outsize::kPastInt32));
  EXPECT_TRUE(budget.allows(Outsize::kNone));
  budget.charge(Outsize::kNone, 10);
  EXPECT_TRUE(budget.allows(Outsize::kPastInt32));
}

}  // namespace
}  // namespace layoutfuzz
