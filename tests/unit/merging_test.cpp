#include "harness/campaign/merging.h"

#include <gtest/gtest.h>

#include "harness/campaign/checkpoint.h"
#include "tests/unit/unary_operator.h"

namespace layoutfuzz::unary {
namespace {

// Each finding with the number of the case that led to it.
using Sighted = std::vector<std::pair<Reproducer, std::int64_t>>;

Titles merged(const Sighted& first, const Sighted& second) {
  Merger merger;
  for (const auto& [shard, sighted] : {std::pair{"1/2", first}, {"2/2", second}}) {
    Summary summary{.finished = true, .plan = {{"shard", shard}}};
    Checkpoint checkpoint;
    for (const auto& [each, origin] : sighted) {
      summary.findings.push_back(each);
      checkpoint.origins[each.id()] = origin;
    }
    summary.operators[subject().name()].checkpoint = to_json(checkpoint);
    merger.add({shard, summary});
  }
  Titles kept = titles(std::move(merger).finish().summary.findings);
  std::ranges::sort(kept);
  return kept;
}

TEST(Merging, KeepsWhatOneRunWouldHaveFound) {
  const Reproducer shifted = finding(Kind::kWrongValue, "x: offset", offset());
  const Reproducer both = finding(Kind::kWrongValue, "x: zero_stride", broadcast_at_offset());
  const Titles one{"wrong_value (x: offset)"};
  const Titles two{"wrong_value (x: offset)", "wrong_value (x: zero_stride)"};
  EXPECT_EQ(merged({{shifted, 3}}, {{shifted, 90}}), one);
  EXPECT_EQ(merged({{shifted, 3}}, {{both, 90}}), one);
  EXPECT_EQ(merged({{shifted, 90}}, {{both, 3}}), two);
  // The second shard knew the first fault, and still told the other from it.
  EXPECT_EQ(merged({{shifted, 3}}, {{shifted, 80}, {both, 90}}), two);
  Reproducer sometimes = shifted;
  sometimes.runs = 10;
  EXPECT_EQ(merged({{sometimes, 3}}, {{both, 90}}), two);
}

}  // namespace
}  // namespace layoutfuzz::unary
