#include "harness/campaign/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "support/errors.h"

namespace layoutfuzz {
namespace {

Scheduler scheduler_of(std::size_t operators, Budget budget) {
  return {std::vector(operators, ResumePoint{{{0, budget.cases.value_or(1 << 30)}}}), budget};
}

// Runs one job to the end at `case_seconds` a case, and returns each operator's time.
template <class AfterSlice>
std::map<std::size_t, double> spend(Scheduler& scheduler, double case_seconds, AfterSlice after) {
  std::map<std::size_t, double> seconds;
  while (const auto slice = scheduler.take(0)) {
    const std::int64_t cases = std::clamp<std::int64_t>(
        static_cast<std::int64_t>(slice->seconds / case_seconds), 1, slice->last - slice->first);
    scheduler.give_back(0, slice->first + cases, static_cast<double>(cases) * case_seconds);
    seconds[slice->op] += static_cast<double>(cases) * case_seconds;
    after(*slice);
  }
  return seconds;
}

TEST(Scheduler, RunsEveryFirstGroupBeforeAnySecondAndKeepsToTheTime) {
  Scheduler scheduler = scheduler_of(5, {.seconds = 100});
  std::vector<std::int64_t> firsts;
  spend(scheduler, 1, [&](const Slice& slice) { firsts.push_back(slice.first); });
  firsts.resize(11);
  EXPECT_EQ(firsts, (std::vector<std::int64_t>{0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 16}));
  EXPECT_DOUBLE_EQ(scheduler.search_seconds(), 100);
}

TEST(Scheduler, ReachesEveryOperatorAlthoughCompilingOverrunsEachTurn) {
  Scheduler scheduler = scheduler_of(100, {.seconds = 480});
  std::set<std::size_t> reached;
  while (const auto slice = scheduler.take(0)) {
    scheduler.give_back(0, slice->first + 1, slice->seconds + 2);
    reached.insert(slice->op);
  }
  EXPECT_EQ(reached.size(), 100);
}

TEST(Scheduler, KeepsAnOperatorWithTheJobThatCompiledIt) {
  Scheduler scheduler = scheduler_of(2, {.seconds = 1000, .jobs = 2});
  const std::size_t first = scheduler.take(0).value().op;
  const std::size_t second = scheduler.take(1).value().op;
  scheduler.give_back(0, 8, 3);
  scheduler.give_back(1, 8, 4);
  EXPECT_EQ(scheduler.take(1).value().op, second);
  EXPECT_EQ(scheduler.take(0).value().op, first);
}

TEST(Scheduler, GivesTheFormsOfAnOperatorToOneJobAtATimeWhileOthersWait) {
  std::vector<ResumePoint> points;
  for (const char* stem : {"abs", "abs", "abs", "neg"})
    points.push_back({.open = {{0, 8}}, .stem = stem});
  Scheduler scheduler(points, {.cases = 8, .jobs = 2});
  EXPECT_EQ(scheduler.take(0).value().op, 0U);
  EXPECT_EQ(scheduler.take(1).value().op, 3U);
  scheduler.give_back(0, 8, 1);
  EXPECT_EQ(scheduler.take(0).value().op, 1U);
  scheduler.give_back(1, 8, 1);
  EXPECT_EQ(scheduler.take(1).value().op, 2U);
}

TEST(Scheduler, StartsWithTheSlowestOperatorOnlyAmongSeveralJobs) {
  std::vector<ResumePoint> points;
  for (const double seconds : {1, 5, 2})
    points.push_back({.open = {{16, 96}}, .done = 16, .seconds = seconds});
  EXPECT_EQ(Scheduler(points, {.cases = 96, .jobs = 2}).take(0).value().op, 1U);
  EXPECT_EQ(Scheduler(points, {.cases = 96, .jobs = 1}).take(0).value().op, 0U);
}

TEST(Scheduler, MovesTimeToOperatorsThatShowNovelty) {
  Scheduler scheduler = scheduler_of(2, {.seconds = 100});
  auto seconds = spend(scheduler, 0.01, [&](const Slice&) { scheduler.note_novelty(1); });
  EXPECT_GT(seconds[1], 3 * seconds[0]);
  EXPECT_GT(seconds[0], 10);
}

TEST(Scheduler, GivesLittleToAnOperatorThatDecidesNothing) {
  Scheduler scheduler = scheduler_of(2, {.seconds = 100});
  std::array<double, 2> seconds{};
  while (const auto slice = scheduler.take(0)) {
    scheduler.give_back(0, slice->last, 0.5, {200, slice->op == 0 ? 0 : 200});
    seconds.at(slice->op) += 0.5;
  }
  EXPECT_GT(seconds[1], 5 * seconds[0]);
  EXPECT_GT(seconds[0], 5);
}

TEST(Scheduler, ReturnsFirstToAnOperatorThatCompilingHasLeftFewCases) {
  const std::vector<CaseRange> open{{16, 1 << 30}};
  Scheduler scheduler({{open, 16, 1, {500, 500, 0.5}}, {open, 16, 9, {8, 8, 8.9}}, {open, 16, 1}},
                      {.seconds = 100});
  scheduler.note_finding(0);
  EXPECT_TRUE(scheduler.should_further_triage_wait());
  ASSERT_EQ(scheduler.take(0).value().op, 1U);
  EXPECT_LT(scheduler.compile_credit(1), 0);
  scheduler.give_back(0, 300, 0.5, {40, 40, 0});
  EXPECT_FALSE(scheduler.should_further_triage_wait());
  EXPECT_NE(scheduler.take(0).value().op, 1U);
}

TEST(Scheduler, DealsAgainWhatDidNotRunButNothingThatIsHeld) {
  Scheduler scheduler = scheduler_of(1, {.cases = 20, .jobs = 2});
  ASSERT_EQ(scheduler.take(0).value().last, 8);
  scheduler.give_back(0, 3, 0.1);
  scheduler.hold(0, 0);
  EXPECT_FALSE(scheduler.take(1));
  scheduler.hold(0, std::nullopt);
  EXPECT_EQ(scheduler.take(1).value().first, 3);
  EXPECT_EQ(scheduler.unfinished(0).front().first, 3);
  EXPECT_EQ(scheduler.unfinished(0).back().last, 20);
}

TEST(Shard, SharesCoverEveryCaseOnceInWholeGroups) {
  for (const std::int64_t cases : {1, 8, 20, 100, 1001}) {
    std::vector<int> runs(cases);
    for (int index = 1; index <= 4; ++index) {
      const CaseRange share = Shard{index, 4}.share_of("aten::sum", cases);
      EXPECT_TRUE(share.first % 8 == 0 || share.first == share.last);
      for (std::int64_t number = share.first; number < share.last; ++number) ++runs.at(number);
    }
    EXPECT_EQ(runs, std::vector(cases, 1));
  }
}

TEST(Shard, CountsFromZeroOrOne) {
  EXPECT_EQ(parse_shard("0/4").name(), "4/4");
  EXPECT_EQ(parse_shard("1/4").name(), "1/4");
  for (const char* bad : {"5/4", "1/0", "-1/4", "1", "a/b", "1/4x", ""})
    EXPECT_THROW(parse_shard(bad), InputError) << bad;
}

TEST(Shard, AsksTheClusterScheduler) {
  EXPECT_THROW(parse_shard("auto"), InputError);
  setenv("JOB_COMPLETION_INDEX", "2", 1);
  EXPECT_THROW(parse_shard("auto"), InputError);
  EXPECT_EQ(parse_shard("auto/5").name(), "2/5");
  unsetenv("JOB_COMPLETION_INDEX");
  const std::map<std::string, const char*> array{
      {"ID", "3"}, {"COUNT", "4"}, {"MIN", "0"}, {"MAX", "3"}};
  for (const auto& [name, value] : array) setenv(("SLURM_ARRAY_TASK_" + name).c_str(), value, 1);
  EXPECT_EQ(parse_shard("auto").name(), "3/4");
  setenv("SLURM_ARRAY_TASK_MAX", "9", 1);
  EXPECT_THROW(parse_shard("auto"), InputError);
  for (const auto& entry : array) unsetenv(("SLURM_ARRAY_TASK_" + entry.first).c_str());
}

}  // namespace
}  // namespace layoutfuzz
