#include "harness/steering/compile_budget.h"

#include <gtest/gtest.h>

#include <array>

namespace layoutfuzz {
namespace {

const DrawSettings kTimedOnGpu{
    .is_on_gpu = true, .launches_triton = true, .is_timed = true, .group_size = kRationedGroupSize};

std::optional<Compiling> choice_for(CompileBudget& budget, std::int64_t number,
                                    Outsize kind = Outsize::kNone,
                                    const DrawSettings& settings = kTimedOnGpu) {
  if (!budget.admits(settings, number, kind)) return std::nullopt;
  return budget.choose(settings, CallMode::kPlain, number < settings.group_size);
}

TEST(CompileBudget, LeavesAShareOfTheTimeToKernelsThatAreCompiled) {
  CompileBudget budget(0);
  std::array<double, 2> seconds{};   // By whether it compiled.
  std::array<double, 2> compiles{};  // By whether it was generic.
  for (std::int64_t number = 0; number < 400'000; ++number) {
    const std::optional<Compiling> choice = choice_for(budget, number);
    if (!choice) continue;
    const double taken = choice->may_compile ? 0.2 : 0.001;
    budget.note_result(true, choice->may_compile);
    budget.charge(taken, choice->may_compile);
    seconds.at(choice->may_compile ? 1 : 0) += taken;
    if (choice->may_compile) ++compiles.at(choice->allows_generic ? 1 : 0);
  }
  EXPECT_NEAR(seconds[1] / (seconds[0] + seconds[1]), 0.65, 0.01);
  EXPECT_NEAR(compiles[0] / (compiles[0] + compiles[1]), 1.0 / 6, 0.05);
}

TEST(CompileBudget, RunsFurtherVariantsOnlyOfAGroupThatHasCompiled) {
  CompileBudget budget(0);
  for (const bool has_compiled : {true, false}) {
    const std::int64_t first = (has_compiled ? 1 : 2) * kRationedGroupSize;
    ASSERT_TRUE(choice_for(budget, first));
    budget.note_result(true, has_compiled);
    EXPECT_EQ(budget.owes_cases(kTimedOnGpu, first + 1), has_compiled);
    const std::optional<Compiling> further = choice_for(budget, first + kGroupSize);
    EXPECT_EQ(further.has_value(), has_compiled);
    EXPECT_FALSE(further && further->may_compile);
  }
}

TEST(CompileBudget, GivesUpAGroupWithoutKernelsWhileInDebt) {
  CompileBudget budget(-5);
  std::int64_t number = kRationedGroupSize;
  for (; choice_for(budget, number); ++number) budget.note_result(false, false);
  EXPECT_EQ(number, kRationedGroupSize + 2);
  EXPECT_TRUE(choice_for(budget, 2 * kRationedGroupSize));
  EXPECT_FALSE(choice_for(budget, 2 * kRationedGroupSize + 5, Outsize::kLargeDims));
}

TEST(CompileBudget, TurnsToRealKernelsOnceThereIsTimeToSpare) {
  CompileBudget budget(CompileBudget::credit_after(10, 1));
  for (std::int64_t group = 1; group < 50; ++group)
    EXPECT_FALSE(choice_for(budget, group * kRationedGroupSize).value().allows_generic);
}

TEST(CompileBudget, CompilesADueCaseEvenInDebtAndTheFirstAsItIs) {
  CompileBudget budget(-5);
  EXPECT_FALSE(choice_for(budget, 0).value().allows_generic);
  EXPECT_TRUE(choice_for(budget, 1).value().may_compile);
  EXPECT_FALSE(choice_for(budget, kRationedGroupSize).value().may_compile);
  CompileBudget solvent(0);
  EXPECT_FALSE(
      choice_for(solvent, 8 * kRationedGroupSize + 7, Outsize::kPastInt32).value().allows_generic);
}

TEST(CompileBudget, CompilesTheFirstCaseOfEachSweptDTypeOnCredit) {
  CompileBudget budget(-1);
  for (std::int64_t group = 1; group <= kSweptDTypes + 1; ++group) {
    EXPECT_EQ(choice_for(budget, group * kRationedGroupSize).value().may_compile,
              group <= kSweptDTypes);
    EXPECT_FALSE(choice_for(budget, group * kRationedGroupSize + 1).value().may_compile);
  }
}

TEST(CompileBudget, IsNotForFixedCasesAndKeepsToRealKernelsWhenTold) {
  DrawSettings settings = kTimedOnGpu;
  settings.checks.turn_off("generic_kernels");
  CompileBudget budget(-5);
  EXPECT_FALSE(
      choice_for(budget, kRationedGroupSize + 1, Outsize::kNone, settings).value().allows_generic);
  EXPECT_TRUE(settings.rations_compiling());
  settings.is_timed = false;
  EXPECT_FALSE(settings.rations_compiling());
}

}  // namespace
}  // namespace layoutfuzz
