#include "harness/campaign/special_cases.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "generators/trigger/trigger.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

bool is_special(const std::string& narrow, const std::string& general) {
  return is_special_case(Trigger::parse(narrow), Trigger::parse(general));
}

TEST(SpecialCases, HaveNarrowerStridesOrIncidentalConditions) {
  EXPECT_TRUE(is_special("x: stepped", "x: non_contiguous"));
  EXPECT_TRUE(is_special("x: not_flattenable", "x: non_contiguous"));
  EXPECT_TRUE(is_special("x: padded", "x: not_flattenable"));
  EXPECT_TRUE(is_special("x: zero_stride, dim: not_default", "x: zero_stride"));
  EXPECT_TRUE(is_special("x: channels_last", "x: permuted"));
  EXPECT_TRUE(is_special("x: padded, x dim 0: longer_than_4, x: ties", "x: gapped"));
}

TEST(SpecialCases, NeverIncludeWhatMayBeAnotherBug) {
  EXPECT_FALSE(is_special("x: stepped", "x: stepped"));
  EXPECT_FALSE(is_special("x: non_contiguous", "x: stepped"));
  EXPECT_FALSE(is_special("x: permuted", "x: not_dense"));
  EXPECT_FALSE(is_special("x: stepped", "x: not_flattenable"));
  EXPECT_FALSE(is_special("y: stepped", "x: non_contiguous"));
  EXPECT_FALSE(is_special("x: stepped", "any input"));
  EXPECT_FALSE(is_special("x: stepped, x: offset", "x: non_contiguous"));
  EXPECT_FALSE(is_special("x: stepped, dtype: bfloat16", "x: non_contiguous"));
  EXPECT_FALSE(is_special("x: stepped, alpha: not_default", "x: non_contiguous"));
}

TEST(SpecialCases, BecomeNotesAndKeepTheirReproducers) {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("special-cases-{}", getpid());
  Summary summary;
  summary.findings = {
      {.op = "aten::neg", .kind = Kind::kWrongValue, .trigger = Trigger::parse("self: stepped")},
      {.op = "aten::neg", .kind = Kind::kStrayRead, .trigger = Trigger::parse("self: gapped")},
      {.op = "aten::neg", .kind = Kind::kCrash, .trigger = Trigger::parse("self: padded")},
      {.op = "aten::abs", .kind = Kind::kWrongValue, .trigger = Trigger::parse("self: stepped")}};
  const std::filesystem::path narrow = file_of(summary.findings[0]);
  for (const Reproducer& finding : summary.findings) save_finding(folder, finding);

  set_special_cases_aside(folder, summary);

  EXPECT_EQ(summary.findings.size(), 3U);
  ASSERT_EQ(summary.notes.size(), 1U);
  EXPECT_EQ(summary.notes[0].kind, NoteKind::kSpecialCase);
  EXPECT_FALSE(std::filesystem::exists(folder / narrow));
  EXPECT_TRUE(std::filesystem::exists(folder / "special_cases" / narrow.filename()));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace layoutfuzz
