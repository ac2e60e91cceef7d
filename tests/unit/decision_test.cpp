#include "oracles/verdict/decision.h"

#include <gtest/gtest.h>

namespace layoutfuzz::decision_test {
namespace {

using enum Opinion;
using How = Ending::How;

// One suspicious result, and what each fact would be if it were asked for.
struct Situation {
  Opinion twin = kRight;
  Opinion native = kRight;
  Agreement agreement = Agreement::kWrong;
  Kind kind = Kind::kWrongValue;
  Depth depth = Depth::kFamily;
  bool is_native = false;
  bool is_repeatable = true;
  bool has_non_finite_input = false;
  std::optional<Kind> dependence;
};

struct Decided {
  Verdict verdict;
  std::string calls;  // The facts that cost a kernel call, in the order asked.
};

Decided decided(const Situation& given) {
  std::string calls;
  const auto answer = [&](const char* name, auto fact) {
    return [&calls, name, fact] {
      calls += (calls.empty() ? "" : " ") + std::string(name);
      return fact;
    };
  };
  Verdict verdict = decide(Difference{given.agreement, {given.kind, WrongValues{}}},
                           {.depth = given.depth,
                            .is_native = given.is_native,
                            .is_reference_repeatable = answer("reference", given.is_repeatable),
                            .has_non_finite_input = [&] { return given.has_non_finite_input; },
                            .native = answer("native", given.native),
                            .twin = answer("twin", given.twin),
                            .dependence_on_memory = answer("memory", given.dependence)});
  return {std::move(verdict), calls};
}

TEST(Decision, FollowsTheTableOfOpinions) {
  struct Row {
    Opinion twin;
    Opinion native;
    Reason if_finite;  // kNone is a finding.
    Reason if_non_finite;
  };
  for (const Row& row : std::initializer_list<Row>{
           {kRight, kRight, Reason::kNone, Reason::kNone},
           {kRight, kWrong, Reason::kNone, Reason::kNone},
           {kRight, kNotAsked, Reason::kNone, Reason::kNone},
           {kRight, kSameAnswer, Reason::kNone, Reason::kNativeNonFiniteInLayout},
           {kWrong, kRight, Reason::kNone, Reason::kNonFiniteConvention},
           {kWrong, kWrong, Reason::kNone, Reason::kNonFiniteConvention},
           {kWrong, kRefused, Reason::kNone, Reason::kNonFiniteConvention},
           {kWrong, kSameAnswer, Reason::kNativeDiffersAlike, Reason::kNativeNonFiniteOnDevice},
           {kRefused, kRight, Reason::kNone, Reason::kNonFiniteConvention},
           {kRefused, kSameAnswer, Reason::kNativeDiffersAlike, Reason::kNativeNonFiniteOnDevice},
       }) {
    for (const Depth depth : {Depth::kFamily, Depth::kFull}) {
      SCOPED_TRACE(testing::PrintToString(std::tuple(row.twin, row.native, depth)));
      const Verdict finite =
          decided({.twin = row.twin, .native = row.native, .depth = depth}).verdict;
      EXPECT_EQ(finite.why, row.if_finite);
      EXPECT_EQ(finite.outcome == Outcome::kFailed, row.if_finite == Reason::kNone);
      EXPECT_EQ(decided({row.twin, row.native, Agreement::kNonFinite, Kind::kWrongValue, depth})
                    .verdict.why,
                row.if_non_finite);
      EXPECT_EQ(decided({.twin = row.twin,
                         .native = row.native,
                         .depth = depth,
                         .has_non_finite_input = true})
                    .verdict.why,
                row.if_non_finite);
    }
  }
}

TEST(Decision, AsksOnlyForWhatCanChangeTheVerdict) {
  EXPECT_EQ(decided({.agreement = Agreement::kNumerics}).calls, "");
  EXPECT_EQ(decided({.is_repeatable = false}).calls, "reference");
  EXPECT_EQ(decided({}).calls, "reference native");
  EXPECT_EQ(decided({.native = kSameAnswer}).calls, "reference native twin");
  EXPECT_EQ(decided({.agreement = Agreement::kNonFinite}).calls, "reference native twin");
  EXPECT_EQ(decided({.twin = kWrong, .native = kSameAnswer}).calls, "reference native twin memory");
  EXPECT_EQ(decided({.depth = Depth::kFull}).calls, "reference native twin memory");
  EXPECT_EQ(decided({.kind = Kind::kWrongMetadata, .depth = Depth::kFull}).calls,
            "reference native twin");
}

TEST(Decision, BlamesNoKernelForRoundingOrAnUnrepeatableReference) {
  const Verdict coarse = decided({.agreement = Agreement::kNumerics}).verdict;
  EXPECT_EQ(coarse.outcome, Outcome::kNumerics);
  EXPECT_EQ(coarse.detail, "float32");
  EXPECT_EQ(decided({.is_repeatable = false}).verdict.outcome, Outcome::kReferenceInconsistent);
}

TEST(Decision, ExcusesNoResultThatDependsOnOtherMemory) {
  for (const Kind kind : {Kind::kStrayRead, Kind::kUnwrittenOutput}) {
    const Verdict verdict =
        decided({.twin = kWrong, .agreement = Agreement::kNonFinite, .dependence = kind}).verdict;
    EXPECT_EQ(verdict.symptoms.at(0).kind, kind);
    EXPECT_EQ(verdict.opinions, (Opinions{kWrong, kRight}));
  }
}

TEST(Decision, TakesNonFiniteInputsAsNoExcuseForAnIndexOutOfRange) {
  EXPECT_EQ(decided({.twin = kWrong, .kind = Kind::kIndexOutOfRange, .has_non_finite_input = true})
                .verdict.outcome,
            Outcome::kFailed);
}

TEST(Decision, DoesNotLetNativeVouchForItsOwnValues) {
  Situation native{.twin = kWrong, .native = kSameAnswer, .is_native = true};
  const Verdict verdict = decided(native).verdict;
  EXPECT_EQ(verdict.outcome, Outcome::kFailed);
  EXPECT_EQ(verdict.opinions, (Opinions{kWrong, kNotAsked}));
  native.kind = Kind::kWrongMetadata;
  EXPECT_EQ(decided(native).verdict.outcome, Outcome::kPlatformDifference);
}

TEST(Decision, JudgesACallThatDidNotReturn) {
  struct Row {
    How how;
    bool is_strict;
    std::optional<How> native;
    Reason why;
    std::optional<Kind> kind;
    Opinions opinions;
    int calls;
  };
  for (const Row& row : std::initializer_list<Row>{
           {How::kDeviceFault, false, How::kReturned, Reason::kNone, Kind::kCrash, {}, 0},
           {How::kCannotRun, true, How::kReturned, Reason::kCouldNotRun, {}, {}, 0},
           {How::kBroken, false, How::kReturned, Reason::kCouldNotRun, {}, {}, 0},
           {How::kDeclined, false, How::kReturned, Reason::kRefused, {}, {}, 0},
           {How::kDeclined, true, How::kReturned, Reason::kNone, Kind::kError, {kRight, kRight}, 2},
           {How::kRaised, false, How::kDeclined, Reason::kNativeRefusesToo, {}, {}, 1},
           {How::kRaised,
            false,
            How::kRaised,
            Reason::kNone,
            Kind::kError,
            {kRight, kSameAnswer},
            2},
           {How::kRaised, false, {}, Reason::kNone, Kind::kError, {kRight, kNotAsked}, 2},
       }) {
    SCOPED_TRACE(testing::PrintToString(std::tuple(row.how, row.is_strict, row.native)));
    int calls = 0;
    const auto native = [&] {
      ++calls;
      return row.native ? std::optional(Ending{*row.native}) : std::nullopt;
    };
    const auto twin = [&] {
      ++calls;
      return kRight;
    };
    const Verdict verdict = decide(Ending{row.how}, {Depth::kFull, row.is_strict, native, twin});
    EXPECT_EQ(verdict.why, row.why);
    EXPECT_EQ(verdict.symptoms.empty() ? std::nullopt : std::optional(verdict.symptoms[0].kind),
              row.kind);
    EXPECT_EQ(verdict.opinions, row.opinions);
    EXPECT_EQ(verdict.is_broken, row.how == How::kBroken);
    EXPECT_EQ(calls, row.calls);
  }
}

TEST(Verdicts, KeepOneSymptomOfEachFamilyInOrderOfPrecedence) {
  Verdict verdict;
  for (const Kind kind :
       {Kind::kUnexpectedAlias, Kind::kStrayRead, Kind::kWrongValue, Kind::kStrayWrite})
    verdict.add({kind});
  ASSERT_EQ(verdict.symptoms.size(), 3);
  EXPECT_EQ(verdict.symptoms[0].kind, Kind::kStrayWrite);
  EXPECT_EQ(verdict.in_family(Family::kWrongResult), &verdict.symptoms[1]);
  EXPECT_EQ(verdict.symptoms[1].kind, Kind::kStrayRead);
}

}  // namespace
}  // namespace layoutfuzz::decision_test
