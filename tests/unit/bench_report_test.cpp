#include "reports/render/bench_report.h"

#include <gtest/gtest.h>

#include "support/json.h"

namespace layoutfuzz {
namespace {

Json row(const char* layout, double p10, double median, double p90) {
  return {{"layout", layout},
          {"bytes", 8'000'000'000},
          {"copy", {{"median_seconds", 1}}},
          {"candidate",
           {{"outcome", "passed"},
            {"detail", ""},
            {"p10_seconds", p10},
            {"median_seconds", median},
            {"p90_seconds", p90}}}};
}

TEST(BenchReport, ACliffIsTwiceAsSlowAsPackedBeyondNoise) {
  Json benchmark{{"call", "neg"},
                 {"against", ""},
                 {"rows",
                  {row("packed", 1, 2, 3), row("permuted", 5, 6, 7), row("stepped", 2, 6, 7),
                   row("padded", 3.5, 3.5, 3.5)}}};
  derive_bench_figures(benchmark);
  const Json& rows = benchmark["rows"];
  EXPECT_EQ(rows[0]["candidate"]["gb_per_second"], 4);
  EXPECT_EQ(rows[0]["candidate"]["share_of_copy"], 0.5);
  std::vector<bool> cliffs;
  for (const Json& each : rows) cliffs.push_back(each["candidate"]["cliff"]);
  EXPECT_EQ(cliffs, std::vector({false, true, false, false}));
  EXPECT_NE(bench_table(benchmark).find("cliff: 3.0x packed"), std::string::npos);
}

TEST(BenchReport, TextFromAKernelStaysText) {
  const Json refusal{{"outcome", "declined"}, {"detail", "a | <b>\x1b[2J\nsecond line"}};
  const Json rows = Json::array({{{"layout", "packed"}, {"candidate", refusal}}});
  const Json benchmark{{"call", "neg"}, {"against", ""}, {"rows", rows}};
  EXPECT_TRUE(bench_table(benchmark).ends_with("| declined: `a \\| <b>?[2J` |\n"));
  const Json report{{"target", "]]>\xff"}, {"benchmarks", Json::array({benchmark})}};
  EXPECT_NE(bench_chart(report).find(">]]&#62;?<"), std::string::npos);
}

}  // namespace
}  // namespace layoutfuzz
