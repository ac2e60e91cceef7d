#include "reports/render/argument_table.h"

#include <gtest/gtest.h>

#include "reports/render/campaign_text.h"
#include "reports/render/digest.h"

namespace layoutfuzz {
namespace {

ArgumentRow row_for_triggers(const std::vector<std::string>& triggers) {
  Summary summary;
  summary.operators["custom::scale"].argument_names = {"x"};
  for (const std::string& trigger : triggers)
    summary.findings.push_back({.op = "custom::scale", .trigger = Trigger::parse(trigger)});
  return argument_table(summary).at(0);
}

TEST(ArgumentTable, LeavesOutWhatContiguityImplies) {
  const ArgumentRow row =
      row_for_triggers({"x: stepped", "x: zero_stride", "x: permuted", "x: padded", "x: offset"});
  EXPECT_EQ(row.guard, "assert x.is_contiguous() and x.storage_offset() == 0");
  EXPECT_EQ(row.contract, R"(["contiguous","no offset"])");
  EXPECT_EQ(row_for_triggers({"x: stepped"}).guard, "assert x.stride(-1) == 1");
}

TEST(ArgumentTable, HasNoGuardForWhatPythonCannotTest) {
  const ArgumentRow row = row_for_triggers({"x: spare_storage"});
  EXPECT_EQ(row.guard, "");
  EXPECT_EQ(row.contract, R"("no spare storage")");
}

TEST(ArgumentTable, NamesATensorInsideAnObjectAsItsOwnerDoes) {
  const auto guard_of = [](const std::string& argument) {
    Summary summary;
    summary.operators["custom::Norm"].argument_names = {argument};
    Reproducer& finding = summary.findings.emplace_back(
        Reproducer{.op = "custom::Norm", .trigger = Trigger::parse(argument + ": padded")});
    finding.input = parse_json(R"({"args": {"self": "<Norm>"}})");
    finding.definition = parse_json(R"({"spec": {"objects": {"<Norm>": {"state": {
        "_parameters": {"dict": {"weight": {"arg": "self_weight"}}},
        "tables": {"dict": {"cos": {"import": "builtins:tuple",
                                    "args": [[1, {"arg": "self_tables_cos_1"}]]}}}}}}}})");
    return argument_table(summary).at(0).guard;
  };
  EXPECT_EQ(guard_of("self_weight"), "assert self.weight.is_contiguous()");
  EXPECT_EQ(guard_of("self_tables_cos_1"), R"(assert self.tables["cos"][1].is_contiguous())");
  EXPECT_EQ(guard_of("x"), "assert x.is_contiguous()");
}

TEST(ArgumentTable, DoesNotCallALayoutRightAfterAFewCases) {
  Summary summary;
  OperatorRecord& record = summary.operators["custom::scale"];
  record.argument_names = {"x"};
  record.tally.arguments[0].right = set_of(LayoutClass::kPadded);
  const auto pass = [&](std::int64_t times) {
    record.tally.count(Outcome::kPassed, {set_of(LayoutClass::kPadded), DType::kFloat32, 4}, times);
  };
  pass(kFewCases - 1);
  EXPECT_EQ(describe_right(argument_table(summary).at(0)), "too few cases to tell; so far padded");
  EXPECT_NE(describe_campaign(summary).find("1 operator passed in under 32"), std::string::npos);
  pass(1);
  EXPECT_EQ(describe_right(argument_table(summary).at(0)), "padded");
  EXPECT_EQ(describe_campaign(summary).find("under 32"), std::string::npos);
}

}  // namespace
}  // namespace layoutfuzz
