// Triage against scripted kernels.
#include "harness/triage/triage.h"

#include <gtest/gtest.h>

#include "harness/process/deadline.h"
#include "tests/unit/scripted_runner.h"
#include "tests/unit/unary_operator.h"

namespace layoutfuzz::unary {
namespace {

Verdict drops_offset(const Call& call, const WorkerHistory&) { return fails_if(has_offset(call)); }

class TriageTest : public testing::Test {
 protected:
  std::optional<Outcome> follow(const Json& given, Kind kind = Kind::kWrongValue,
                                std::int64_t number = -1) {
    return triage(runner, subject(), {given, fails_if(true, kind), number}, known, options);
  }

  ScriptedRunner runner{drops_offset};
  KnownFaults known;
  std::vector<Reproducer> found;
  std::vector<Note> notes;
  TriageOptions options{.shrink_seconds = 1e6,
                        .is_thorough = true,
                        .found = [this](Reproducer each) { found.push_back(std::move(each)); },
                        .noted = [this](const Note& note) { notes.push_back(note); }};
};

TEST_F(TriageTest, ShrinksExplainsAndConfirmsASteadyFault) {
  EXPECT_EQ(follow(offset()), Outcome::kFailed);
  ASSERT_EQ(titles(found), Titles{"wrong_value (x: offset)"});
  EXPECT_EQ(found[0].size, 1);
  EXPECT_TRUE(found[0].is_minimal);
  EXPECT_EQ(found[0].runs, 10);
  EXPECT_EQ(found[0].failures, 10);
}

TEST_F(TriageTest, TakesAScriptForAFreshWorkerOnADeviceOnlyIfItShowsTheFault) {
  runner.set_device("cuda");
  for (const bool is_shown : {true, false}) {
    known = {};
    std::size_t fewest_calls = SIZE_MAX;
    runner.check(subject(), offset(), false, 0);
    runner.kernel = [&](const Call& call, const WorkerHistory& history) {
      fewest_calls = std::min(fewest_calls, history.calls.size());
      return fails_if(has_offset(call));
    };
    options.is_shown_by_script = [&](Reproducer&) { return is_shown; };
    follow(offset());
    EXPECT_EQ(fewest_calls > 0, is_shown);
    runner.kernel = drops_offset;
  }
  EXPECT_EQ(found.size(), 2U);
}

class GenericTriageTest : public TriageTest {
 protected:
  GenericTriageTest() { options.draw = {.launches_triton = true, .is_timed = true}; }
};

TEST_F(GenericTriageTest, ShrinksOnGenericKernelsAndConfirmsOnTheRealOne) {
  int real_calls = 0;
  runner.kernel = [&](const Call& call, const WorkerHistory& history) {
    real_calls += history.is_generic ? 0 : 1;
    return fails_if(has_offset(call));
  };
  follow(offset());
  ASSERT_EQ(titles(found), Titles{"wrong_value (x: offset)"});
  EXPECT_EQ(real_calls, 1 + found[0].runs);
}

TEST_F(GenericTriageTest, ReportsNothingThatOnlyAGenericKernelDoes) {
  for (const Kind kind : {Kind::kWrongValue, Kind::kCrash, Kind::kTimeout}) {
    known = {};
    runner.kernel = [&](const Call&, const WorkerHistory& history) {
      return fails_if(history.is_generic, kind);
    };
    EXPECT_EQ(follow(offset(), kind), Outcome::kNotExercised);
    EXPECT_TRUE(known.distrusts_generic);
  }
  EXPECT_TRUE(found.empty());
  EXPECT_EQ(std::ranges::count(notes, NoteKind::kUnconfirmed, &Note::kind), 3);
}

TEST_F(GenericTriageTest, DoesNotTakeAFaultOfTheSecondCallForTheGenericKernels) {
  runner.kernel = [](const Call&, const WorkerHistory& history) {
    return fails_if(!history.calls.empty());
  };
  EXPECT_EQ(follow(offset()), Outcome::kFailed);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_TRUE(found[0].needs_earlier_call());
}

TEST_F(GenericTriageTest, ShrinksOnRealKernelsWhereTheGenericOnesDiffer) {
  for (const bool is_generic_wrong : {false, true}) {
    known = {};
    found.clear();
    runner.kernel = [&](const Call& call, const WorkerHistory& history) {
      return fails_if(history.is_generic ? is_generic_wrong : has_offset(call));
    };
    follow(offset());
    EXPECT_EQ(titles(found), Titles{"wrong_value (x: offset)"});
  }
}

TEST_F(GenericTriageTest, SavesOnlyWhatARealKernelHasFailedWhenTimeRunsOut) {
  for (const int real_calls : {0, 1}) {
    known = {};
    int left = real_calls;
    runner.kernel = [&](const Call&, const WorkerHistory& history) {
      left -= history.is_generic ? 0 : 1;
      if (left < 0) throw OutOfTime();
      return fails_if(true);
    };
    follow(offset());
    ASSERT_EQ(std::ssize(found), real_calls);
  }
  EXPECT_TRUE(found[0].is_cut_short);
  EXPECT_TRUE(has_offset(case_from_json(found[0].input).call));
}

TEST_F(TriageTest, SpendsNoCallOnAFailureThatAKnownTriggerExplains) {
  follow(offset());
  const std::int64_t calls = runner.candidate_calls();
  EXPECT_EQ(follow(broadcast_at_offset()), Outcome::kFailed);
  EXPECT_EQ(runner.candidate_calls(), calls);
  EXPECT_EQ(found.size(), 1U);
}

TEST_F(TriageTest, KeepsWhatItKnowsAcrossAResumption) {
  follow(offset());
  known = KnownFaults::restore(known.save());
  EXPECT_TRUE(known.explains(subject(), offset(), Family::kWrongResult));
  EXPECT_FALSE(known.explains(subject(), offset(), Family::kCrash));
  EXPECT_FALSE(known.explains(subject(), stepped(), Family::kWrongResult));
}

TEST_F(TriageTest, FollowsASecondBugThatShrinkingMeets) {
  runner.kernel = [](const Call& call, const WorkerHistory&) {
    return has_offset(call) ? fails_if(true) : fails_if(broadcasts(call), Kind::kError);
  };
  follow(broadcast_at_offset());
  follow(broadcast(), Kind::kError);
  EXPECT_EQ(titles(found), (Titles{"wrong_value (x: offset)", "error (x: zero_stride)"}));
}

TEST_F(TriageTest, MakesOneFindingOfSymptomsThatVanishTogether) {
  runner.kernel = [](const Call& call, const WorkerHistory&) {
    Verdict verdict = fails_if(has_offset(call));
    if (has_offset(call)) verdict.add({Kind::kStrayWrite});
    return verdict;
  };
  follow(offset());
  follow(offset(), Kind::kStrayWrite);
  ASSERT_EQ(titles(found), Titles{"stray_write (x: offset)"});
  EXPECT_EQ(found[0].also, std::vector{Kind::kWrongValue});
}

TEST_F(TriageTest, TracesACrashOnPoisonToAWrongResult) {
  runner.kernel = [](const Call& call, const WorkerHistory&) {
    const bool is_mild = call.storages[0].poison == Poison::kPattern;
    return fails_if(has_offset(call), is_mild ? Kind::kStrayRead : Kind::kCrash);
  };
  follow(offset(), Kind::kCrash);
  ASSERT_EQ(titles(found), Titles{"stray_read (x: offset)"});
  EXPECT_EQ(found[0].also, std::vector{Kind::kCrash});
}

TEST_F(TriageTest, ShrinksACrashWithOneQueueOnlyWhereThatShowsIt) {
  runner.set_device("cuda");
  for (const bool is_race : {false, true}) {
    known = {};
    found.clear();
    std::vector<bool> had_one_queue;
    runner.kernel = [&](const Call& call, const WorkerHistory& history) {
      had_one_queue.push_back(history.has_one_queue);
      return fails_if(has_offset(call) && !(is_race && history.has_one_queue), Kind::kCrash);
    };
    follow(offset(), Kind::kCrash);
    ASSERT_EQ(titles(found), Titles{"crash (x: offset)"});
    EXPECT_EQ(found[0].size, 1);
    EXPECT_EQ(std::ranges::count(had_one_queue, true) == 1, is_race);
    EXPECT_FALSE(had_one_queue.back());  // It is confirmed as users would meet it.
  }
}

TEST_F(TriageTest, LeavesOpenALargeCaseThatMayOnlyBeSlowWhenTheDeadlinePasses) {
  runner.kernel = [](const Call&, const WorkerHistory&) -> Verdict { throw OutOfTime(); };
  EXPECT_EQ(follow(input(R"("sizes": [300, 300])"), Kind::kTimeout), std::nullopt);
  EXPECT_TRUE(found.empty());
  follow(packed(), Kind::kTimeout);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_TRUE(found[0].is_cut_short);
}

TEST_F(TriageTest, NotesAFailureThatNeverComesBack) {
  runner.kernel = [](const Call&, const WorkerHistory&) { return Verdict(); };
  EXPECT_EQ(follow(offset()), Outcome::kNotExercised);
  EXPECT_TRUE(found.empty());
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_EQ(notes[0].kind, NoteKind::kUnconfirmed);
}

TEST_F(TriageTest, NamesTheTriggerOfAFlakyFaultAndItsRate) {
  runner.kernel = [](const Call& call, const WorkerHistory& history) {
    return fails_if(has_offset(call) && history.clock % 5 == 0);
  };
  follow(offset());
  ASSERT_EQ(titles(found), Titles{"wrong_value (x: offset)"});
  EXPECT_NEAR(static_cast<double>(found[0].failures) / static_cast<double>(found[0].runs), 0.2,
              0.05);
}

TEST_F(TriageTest, FindsASteadyFaultAmidAKnownFlakyOne) {
  runner.kernel = [](const Call& call, const WorkerHistory& history) {
    return fails_if(has_offset(call) || history.clock % 5 == 0);
  };
  follow(packed());
  follow(stepped());
  follow(offset());
  EXPECT_EQ(titles(found), (Titles{"wrong_value (any input)", "wrong_value (x: offset)"}));
}

TEST_F(TriageTest, KeepsTheEarlierCallThatAFailureNeeds) {
  runner.kernel = [](const Call& call, const WorkerHistory& history) {
    return fails_if(!history.calls.empty() && history.calls[0].elements() < call.elements());
  };
  runner.searched = {input(R"("sizes": [3])"), packed()};
  follow(packed(), Kind::kWrongValue, 1);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(earlier_calls(found[0].input).size(), 1U);
  EXPECT_FALSE(found[0].is_flaky());
}

TEST_F(TriageTest, MarksAFindingWhoseBudgetRanOut) {
  options.shrink_budget = 1;
  follow(broadcast_at_offset());
  ASSERT_EQ(found.size(), 1U);
  EXPECT_FALSE(found[0].is_minimal);
  EXPECT_FALSE(found[0].trigger.empty());
}

TEST_F(TriageTest, SavesWhatItHasWhenTheDeadlinePasses) {
  runner.kernel = [](const Call& call, const WorkerHistory& history) {
    if (history.clock >= 3) throw OutOfTime();
    return drops_offset(call, history);
  };
  follow(offset());
  ASSERT_EQ(found.size(), 1U);
  EXPECT_TRUE(found[0].is_cut_short);
  EXPECT_FALSE(found[0].is_minimal);
  EXPECT_TRUE(subject().domain().may_meet(found[0].input, found[0].trigger));
  EXPECT_FALSE(subject().domain().may_meet(packed(), found[0].trigger));
}

TEST_F(TriageTest, NotesAFurtherFailureOnceItsTimeIsSpent) {
  follow(offset());
  known.triage_seconds = options.shrink_seconds;
  EXPECT_EQ(follow(stepped()), Outcome::kFailed);
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_EQ(notes[0].kind, NoteKind::kUnstudied);
}

TEST_F(TriageTest, LeavesToThePlatformWhatTheVendorsOwnKernelDoesAlike) {
  runner.vendors_verdict = fails_if(true);
  EXPECT_EQ(follow(offset()), Outcome::kPlatformDifference);
  EXPECT_TRUE(found.empty());
}

TEST_F(TriageTest, RecordsThatTheVendorsOwnKernelIsRight) {
  runner.vendors_verdict = Verdict();
  follow(offset());
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].verdict.opinions.native, Opinion::kRight);
}

TEST(CaseProbe, KnowsNothingNewOnceItsBudgetIsSpent) {
  ScriptedRunner runner(drops_offset);
  CaseProbe probe(runner, subject(), {});
  probe.allow(2, 1e6);
  EXPECT_EQ(probe.run(offset()), ProbeResult::kFails);
  EXPECT_EQ(probe.run(packed()), ProbeResult::kPasses);
  EXPECT_EQ(probe.run(stepped()), ProbeResult::kUnknown);
  EXPECT_EQ(probe.run(packed()), ProbeResult::kPasses);
  EXPECT_EQ(runner.candidate_calls(), 2);
}

}  // namespace
}  // namespace layoutfuzz::unary
