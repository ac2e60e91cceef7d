#include "harness/replay/stored_case.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "reports/formats/suite.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

TEST(StoredCases, AreFoundInTheFolderOfASuite) {
  const std::filesystem::path suite = fmt::format("{}suite-{}", testing::TempDir(), getpid());
  const Reproducer finding{
      .op = "aten::relu", .settings = {.target = "aten"}, .environment = Json::object()};
  const Summary campaign{.findings = {finding}};
  save_finding(suite / "first", finding);
  save_summary(suite / "first", campaign);
  save_targets(suite, {{"first", ""}, {"second", "it does not load"}});

  const std::vector<StoredCase> cases = load_stored_cases({suite}, {});
  std::filesystem::remove_all(suite);
  ASSERT_EQ(cases.size(), 1U);
  EXPECT_EQ(cases[0].file, suite / "first" / file_of(finding));
}

}  // namespace
}  // namespace layoutfuzz
