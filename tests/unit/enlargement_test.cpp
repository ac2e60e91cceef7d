#include "generators/draw/enlargement.h"

#include <gtest/gtest.h>

#include "generators/case/case_json.h"
#include "generators/draw/spec_source.h"
#include "support/json.h"

namespace layoutfuzz::enlargement_test {
namespace {

constexpr std::int64_t kInt32End = std::int64_t{1} << 31;

// The enlargements of one small call, over many draws. The result is shaped like the last tensor.
std::vector<Call> enlarged(const char* args, const char* given, Growth growth,
                           const char* let = "{}") {
  const SpecSource source(make_operator(
      {{"name", "custom::f"},
       {"spec", {{"ops", "f"}, {"let", parse_json(let)}, {"args", parse_json(args)}}}}));
  const Problem small = source.problem_of(case_from_json({{"args", parse_json(given)}}).call);
  const auto sizes = [](Problem& problem) {
    return std::vector<Dims>{problem.call.tensors.back().layout.sizes};
  };
  std::vector<Call> calls;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    ChoiceSource choices(seed);
    const auto enlargement = enlarge_past_int32(source, small, growth, choices, sizes);
    if (!enlargement) continue;
    Call call = small.call;
    call.mode = CallMode::kPastInt32;
    call.enlargement = std::make_shared<const Enlargement>(*enlargement);
    calls.push_back(case_from_json(to_json(Case{call, {}})).call);
  }
  return calls;
}

const Layout& full_layout(const Call& call, std::size_t tensor) {
  return call.enlargement->full.tensors[tensor].layout;
}

constexpr const char* kMatrix = R"({"x": {"dtype": "float32", "sizes": [3, 8]}, "n": 8})";

TEST(Enlargement, IsTheSmallestWhoseLastRowStartsPastInt32) {
  const std::vector<Call> calls =
      enlarged(R"({"x": "[M, N]", "n": "x[1]"})", kMatrix, Growth::kPacked);
  ASSERT_FALSE(calls.empty());
  for (const Call& call : calls) {
    const Layout& layout = full_layout(call, 0);
    const std::int64_t last_row = (layout.sizes[0] - 1) * layout.strides[0];
    EXPECT_GT(last_row, kInt32End);
    EXPECT_LT(last_row, kInt32End + kInt32End / 32);
    const std::vector<Argument>& changed = call.enlargement->full.arguments;
    EXPECT_EQ(changed.empty() ? 8 : changed[0].value.integer(), layout.sizes[1]);
  }
}

TEST(Enlargement, KeepsToTheBoundsOfTheSpec) {
  const char* bounded = R"json({"x": "[size(1, 64), size(1, 4096)]", "n": "x[1]"})json";
  EXPECT_TRUE(enlarged(bounded, kMatrix, Growth::kPacked).empty());
  const std::vector<Call> calls = enlarged(bounded, kMatrix, Growth::kStrided);
  ASSERT_FALSE(calls.empty());
  const Layout& layout = full_layout(calls[0], 0);
  EXPECT_EQ(layout.sizes, (Dims{64, 8}));
  EXPECT_GT(63 * layout.strides[0], kInt32End);
  EXPECT_LT(layout.strides[0], kInt32End);
}

TEST(Enlargement, GrowsSeveralDimsWhereNoneIsEnough) {
  const char* args = R"json({"x": "[size(1, 65536), size(1, 65536)]", "n": "x[1]"})json";
  const std::vector<Call> calls = enlarged(args, kMatrix, Growth::kPacked);
  ASSERT_FALSE(calls.empty());
  EXPECT_GT(full_layout(calls[0], 0).numel(), kInt32End);
  EXPECT_EQ(std::ranges::max(full_layout(calls[0], 0).sizes), 65536);
}

TEST(Enlargement, KeepsToALayoutContract) {
  const char* args = R"({"x": {"shape": "[M, N]", "layout": "contiguous"}, "n": "x[1]"})";
  EXPECT_TRUE(enlarged(args, kMatrix, Growth::kStrided).empty());
}

TEST(Enlargement, MovesIndicesWithTheFarEnd) {
  const std::vector<Call> calls = enlarged(
      R"({"x": "[M, 8]", "rows": {"shape": "[3]", "dtype": "int32", "below": "M", "padding": -1}})",
      R"({"x": {"dtype": "float32", "sizes": [4, 8]},
          "rows": {"dtype": "int32", "sizes": [3], "values": [3, -1, 0]}})",
      Growth::kPacked);
  ASSERT_FALSE(calls.empty());
  const std::int64_t count = full_layout(calls[0], 0).sizes[0];
  EXPECT_EQ(calls[0].enlargement->full.tensors[1].integers, (Dims{count - 1, -1, count - 4}));
}

TEST(Enlargement, OfABatchLeavesTheLaterSequencesAtTheFarEnd) {
  const std::vector<Call> calls = enlarged(
      R"json({"x": "[sum(L), 8]", "cu": {"shape": "[4]", "dtype": "int32", "values": "offsets(L)"}})json",
      R"({"x": {"dtype": "float32", "sizes": [9, 8]},
          "cu": {"dtype": "int32", "sizes": [4], "values": [0, 1, 3, 9]}})",
      Growth::kPacked, R"json({"L": "lengths(3)"})json");
  ASSERT_FALSE(calls.empty());
  const std::int64_t rows = full_layout(calls[0], 0).sizes[0];
  EXPECT_EQ(calls[0].enlargement->full.tensors[1].integers, (Dims{0, rows - 8, rows - 6, rows}));
}

TEST(Enlargement, InAFileMustHoldTheTensorsOwnValues) {
  Json json = to_json(
      Case{enlarged(R"({"x": "[M, N]", "n": "x[1]"})", kMatrix, Growth::kPacked).at(0), {}});
  json["enlargement"]["full"]["tensors"]["x"]["sizes"] = {2, 8};
  EXPECT_THROW(case_from_json(json), InputError);
  json["enlargement"]["full"]["tensors"]["x"]["sizes"] = {INT32_MAX, INT32_MAX};
  EXPECT_THROW(case_from_json(json), InputError);
  json.erase("enlargement");
  EXPECT_THROW(case_from_json(json), InputError);
}

}  // namespace
}  // namespace layoutfuzz::enlargement_test
