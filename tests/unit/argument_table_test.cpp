#include "reports/render/argument_table.h"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace layoutfuzz
