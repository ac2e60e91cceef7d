#include "reports/formats/cause.h"

#include <gtest/gtest.h>

#include "reports/render/report.h"
#include "tests/unit/unary_operator.h"

namespace layoutfuzz::unary {
namespace {

Reproducer found_in(const char* op, Kind kind, const char* trigger, std::optional<Site> site = {}) {
  Reproducer found = finding(kind, trigger);
  found.op = op;
  found.verdict = fails_if(true, kind);
  found.verdict.symptoms[0].site = std::move(site);
  return found;
}

// The operators of each cause, worst first.
Titles grouped(const std::vector<Reproducer>& findings) {
  Titles groups;
  for (const Cause& cause : causes_of(findings)) groups.push_back(join(cause.operators()));
  return groups;
}

TEST(Cause, ASiteJoinsOperatorsAndPartsThem) {
  const Site shared{"lib/scale.py", 9, "scale_kernel"};
  const Site own{"lib/h.py", 9, "h_kernel"};
  EXPECT_EQ(grouped({found_in("aten::f", Kind::kStrayRead, "x: non_contiguous", shared),
                     found_in("aten::g", Kind::kWrongValue, "x: permuted", shared),
                     found_in("aten::h", Kind::kStrayRead, "x: non_contiguous", own)}),
            (Titles{"aten::f, aten::g", "aten::h"}));
}

TEST(Cause, WithoutASiteTheKernelsDecide) {
  std::vector findings{found_in("aten::f", Kind::kWrongValue, "x: offset"),
                       found_in("aten::g", Kind::kWrongValue, "x: offset")};
  findings[0].verdict.kernels = findings[1].verdict.kernels = {"shared_kernel"};
  EXPECT_EQ(grouped(findings).size(), 1);
  findings[1].verdict.kernels = {"own_kernel"};
  EXPECT_EQ(grouped(findings).size(), 2);
}

TEST(Cause, AHelperDoesNotJoinTheKernelsThatCallIt) {
  const Site helper{"lib/h.py", 5, "load_row", StrayAccess{.tensor = "x"}};
  std::vector findings{found_in("aten::f", Kind::kStrayRead, "x: padded", helper),
                       found_in("aten::g", Kind::kStrayRead, "x: padded", helper)};
  findings[0].verdict.kernels = findings[1].verdict.kernels = {"f_kernel"};
  EXPECT_EQ(grouped(findings).size(), 1);
  findings[1].verdict.kernels = {"g_kernel"};
  EXPECT_EQ(grouped(findings).size(), 2);
}

TEST(Cause, AStrayFromAnotherTensorIsNewSinceTheLastCampaign) {
  const auto campaign = [](const char* tensor, const char* trigger) {
    const Site site{"lib/f.py", 5, "f_kernel", StrayAccess{.tensor = tensor}};
    return Summary{.findings = {found_in("aten::f", Kind::kStrayRead, trigger, site)}};
  };
  const Summary earlier = campaign("x", "x: padded");
  const auto change = [&](const Summary& now) {
    return name_of(Report(now, "out", &earlier).causes.at(0).change);
  };
  EXPECT_EQ(change(campaign("x", "x: stepped")), "still there");
  EXPECT_EQ(change(campaign("w", "w: padded")), "new");
}

TEST(Cause, AnIdDoesNotDependOnTheOtherFindings) {
  const Reproducer steady = found_in("aten::f", Kind::kStrayRead, "x: offset");
  const std::vector both{found_in("aten::g", Kind::kError, "x: empty"), steady};
  EXPECT_EQ(causes_of(std::vector{steady})[0].id, causes_of(both)[0].id);
}

TEST(Severity, FallsForLoudFailuresInternalOperatorsAndExoticInputs) {
  const auto severity = [](const char* op, Kind kind, const char* trigger) {
    return name_of(severity_of(found_in(op, kind, trigger)));
  };
  EXPECT_EQ(severity("aten::topk", Kind::kWrongValue, "x: non_contiguous"), "high");
  EXPECT_EQ(severity("aten::__and__", Kind::kStrayWrite, "x: zero_stride"), "high");
  EXPECT_EQ(severity("aten::topk", Kind::kError, "x: non_contiguous"), "medium");
  EXPECT_EQ(severity("aten::_softmax", Kind::kWrongValue, "x: non_contiguous"), "medium");
  EXPECT_EQ(severity("aten::topk", Kind::kWrongValue, "x: neg"), "medium");
  EXPECT_EQ(severity("aten::topk", Kind::kCrash, "x: empty"), "low");
  EXPECT_EQ(severity("aten::topk", Kind::kWrongValue, "x: misaligned"), "high");
  EXPECT_EQ(severity("tile::umma_descriptor", Kind::kWrongValue, "major: MN"), "high");
  EXPECT_EQ(severity("tile::umma_descriptor", Kind::kWrongValue, "base: misaligned"), "medium");
  EXPECT_EQ(severity("tile::umma_descriptor", Kind::kWrongValue, "K: stride_overflow"), "medium");
}

}  // namespace
}  // namespace layoutfuzz::unary
