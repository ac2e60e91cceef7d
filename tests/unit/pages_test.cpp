#include "reports/pages/pages.h"

#include <gtest/gtest.h>

namespace layoutfuzz {
namespace {

TEST(MarkdownPage, DoesNotCallACampaignCleanThatOnlyPassedOnEmptyTensors) {
  Summary summary{.finished = true};
  Tally& tally = summary.operators["aten::relu"].tally;
  tally.count(Outcome::kPassed, {});
  EXPECT_TRUE(markdown_page(Report(summary)).starts_with("## layoutfuzz: no findings"));
  tally.hollow_passes = 1;
  EXPECT_TRUE(markdown_page(Report(summary)).starts_with("## layoutfuzz: nothing was tested"));
}

}  // namespace
}  // namespace layoutfuzz
