// A gate's judgement of its baseline, against scripted kernels.
#include "harness/gate/gate.h"

#include <gtest/gtest.h>

#include "reports/formats/environment.h"
#include "tests/unit/scripted_runner.h"
#include "tests/unit/unary_operator.h"

namespace layoutfuzz::unary {
namespace {

Reproducer entry_of(const char* trigger, const std::string& version = layoutfuzz_version()) {
  Reproducer entry = finding(Kind::kWrongValue, trigger, offset());
  entry.environment["layoutfuzz"] = version;
  return entry;
}

// Of a kernel that gives `verdict` at any offset, and a search that found `findings`.
GateReport judged(const Reproducer& entry, const Verdict& verdict,
                  std::vector<Reproducer> findings = {}) {
  ScriptedRunner runner([&](const Call& call, const WorkerHistory&) {
    return has_offset(call) ? verdict : Verdict();
  });
  Gate gate({.entries = {{entry}}}, runner, {subject()}, kDefaultShrinkBudget, 1e6);
  gate.replay_baseline();
  findings.insert(findings.end(), gate.findings().begin(), gate.findings().end());
  return gate.judge({.findings = findings}, {});
}

TEST(Gate, AcceptsAKnownFaultAndNoOther) {
  const GateReport report =
      judged(entry_of("x: offset"), fails_if(true),
             {entry_of("x: offset"), finding(Kind::kWrongValue, "x: stepped")});
  EXPECT_EQ(report.known.size(), 1U);
  EXPECT_EQ(titles(report.fresh), Titles{"wrong_value (x: stepped)"});
  EXPECT_FALSE(report.passes());
}

TEST(Gate, DropsAnEntryThatPasses) {
  const GateReport report = judged(entry_of("x: offset"), Verdict());
  ASSERT_EQ(report.gone.size(), 1U);
  EXPECT_EQ(report.gone[0].now.value_or(fails_if(true)).outcome, Outcome::kPassed);
  EXPECT_TRUE(report.updated.entries.empty());
  EXPECT_TRUE(report.passes());
}

TEST(Gate, KeepsAnEntryWhoseCaseCouldNotRun) {
  const GateReport report = judged(entry_of("x: offset"), Verdict::because(Reason::kCouldNotRun));
  EXPECT_EQ(report.gone.size(), 1U);
  EXPECT_EQ(report.updated.entries.size(), 1U);
}

TEST(Gate, FailsWhenAnEntryFailsInAnotherWay) {
  const GateReport report = judged(entry_of("x: offset"), fails_if(true, Kind::kError));
  EXPECT_EQ(titles(report.fresh), Titles{"error (x: offset)"});
}

TEST(Gate, LetsOnlyAnUpgradeRenameAnEntry) {
  const std::vector today{entry_of("x: offset")};
  EXPECT_TRUE(judged(entry_of("x: shifted", "0.0.1"), fails_if(true), today).passes());
  EXPECT_FALSE(judged(entry_of("x: shifted"), fails_if(true), today).passes());
}

}  // namespace
}  // namespace layoutfuzz::unary
