#include "harness/triage/script_shrinking.h"

#include <gtest/gtest.h>

#include "tests/unit/unary_operator.h"

namespace layoutfuzz::unary {
namespace {

using ScriptEnding = ScriptOutcome::Ending;

Reproducer raising_on_steps() {
  Reproducer raises = finding(Kind::kError, "x: stepped", input(R"(
      "sizes": [2], "strides": [2], "values": [1, 2])"));
  raises.input["storages"][0]["poison"] = "nan";
  raises.settings.target = "py:kernels.py:f";
  raises.verdict = Verdict::failure({Kind::kError, KernelError{"ValueError: no steps of 2"}});
  return raises;
}

// The script raises `message` where its text has `sign`, and else passes.
std::optional<ScriptPlan> plan_where(const std::string& sign,
                                     const std::string& message = "no steps of 3") {
  return shrink_script(raising_on_steps(), {}, [&](const ShortScript& script, std::int64_t) {
    return script.text.find(sign) == std::string::npos
               ? ScriptOutcome()
               : ScriptOutcome{ScriptEnding::kRaised, "ValueError", message};
  });
}

TEST(ScriptShrinking, AddsNothingWhereThePlainScriptShowsTheFault) {
  EXPECT_EQ(plan_where("from kernels import f").value().needs, std::set<Aid>());
}

TEST(ScriptShrinking, KeepsOnlyTheAidThatMadeTheDifference) {
  EXPECT_EQ(plan_where("nan").value().needs, std::set{Aid::kPoison});
  EXPECT_EQ(plan_where("use_deterministic_algorithms").value().needs, std::set{Aid::kFreshMemory});
}

TEST(ScriptShrinking, GivesUpOnAScriptThatPassesOrFailsInAnotherWay) {
  EXPECT_FALSE(plan_where("no script has this"));
  EXPECT_FALSE(plan_where("import", "No module named kernels"));
}

}  // namespace
}  // namespace layoutfuzz::unary
