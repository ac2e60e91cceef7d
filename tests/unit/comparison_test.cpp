// What a result may do differently from the reference apart from rounding, and what it may not.
#include "oracles/compare/comparison.h"

#include <gtest/gtest.h>

#include <cmath>

#include "oracles/compare/rounding_noise.h"
#include "support/json.h"
#include "tests/unit/packed_values.h"

namespace layoutfuzz::comparison_test {
namespace {

using enum DType;

Result floats(const std::vector<double>& numbers, const Dims& sizes = {}) {
  return packed_result(kFloat32, numbers, sizes);
}
Result indices(const std::vector<double>& numbers, const Dims& sizes = {}) {
  return packed_result(kInt64, numbers, sizes);
}

// The reference's results of f(x), under the "results" of a spec.
struct Expectation {
  std::string rules = "{}";
  Results expected;
  std::vector<double> x = {0};
  Dims x_sizes = {std::ssize(x)};
  std::vector<Tolerance> tolerances;
  bool values_only = false;

  Agreement judge(const Results& actual) const {
    const Operator op = make_operator(parse_json(
        R"json({"name": "custom::f", "spec": {"ops": "f", "args": {"x": "shape()"}, "results": )json" +
        rules + "}}"));
    const Call call = packed_call(kFloat32, x, x_sizes);
    const Conditioning unknown;
    const Comparison comparison{.op = op,
                                .call = call,
                                .expected = expected,
                                .conditioning = [&]() -> const Conditioning& { return unknown; },
                                .tolerances = tolerances,
                                .values_only = values_only};
    return comparison.judge(actual).agreement;
  }
  bool accepts(const Results& actual) const { return judge(actual) == Agreement::kAgrees; }
  bool refuses(const Results& actual) const { return judge(actual) == Agreement::kWrong; }
};

TEST(SameElement, IsAZeroOfEitherSignOrAnyNaN) {
  const Expectation exact{.expected = {floats({0.0, NAN})}, .tolerances = {{}}};
  EXPECT_TRUE(exact.accepts({floats({-0.0, -NAN})}));
  EXPECT_TRUE(exact.refuses({floats({0x1p-149, NAN})}));
  EXPECT_EQ(exact.judge({floats({0.0, INFINITY})}), Agreement::kNonFinite);
}

TEST(SameElement, IsAnIntegerToItsLastBit) {
  const Expectation large{.expected = {indices({0x1p60})}};
  Result next = indices({0});
  write_integer(kInt64, next.values.data(), (std::int64_t{1} << 60) + 1);
  EXPECT_TRUE(large.accepts({indices({0x1p60})}));
  EXPECT_TRUE(large.refuses({next}));
}

TEST(SameElement, GetsNoToleranceAsAnIndexOrAFlag) {
  Expectation loose{
      .expected = {indices({1})},
      .tolerances = {{.dtype = kInt64, .absolute = 1}, {.dtype = kBool, .absolute = 1}}};
  EXPECT_TRUE(loose.accepts({indices({2})}));
  loose.rules = R"({"0": {"below": 9}})";
  EXPECT_TRUE(loose.refuses({indices({2})}));
  loose.rules = "{}";
  loose.expected = {packed_result(kBool, {0})};
  EXPECT_TRUE(loose.refuses({packed_result(kBool, {1})}));
}

TEST(WorstElement, DecidesWhereverItLies) {
  const Expectation ones{.expected = {floats({1, 1}), floats({1})}};
  constexpr double kCoarse = 1 + 0x1p-14;
  EXPECT_EQ(ones.judge({floats({kCoarse, 1}), floats({1})}), Agreement::kNumerics);
  EXPECT_TRUE(ones.refuses({floats({kCoarse, 2}), floats({1})}));
  EXPECT_TRUE(ones.refuses({floats({2, 1}), floats({kCoarse})}));
  EXPECT_TRUE(ones.refuses({floats({kCoarse, 1}), floats({2})}));
}

TEST(TiedIndex, MustSelectAnEqualElement) {
  Expectation argmax{.rules = R"({"0": {"gathers": "x"}})",
                     .expected = {indices({0})},
                     .x = {5, std::nextafter(5.0F, 0.0F), 5}};
  EXPECT_TRUE(argmax.accepts({indices({2})}));
  EXPECT_TRUE(argmax.refuses({indices({1})}));
  EXPECT_TRUE(argmax.refuses({indices({3})}));
  EXPECT_TRUE(argmax.refuses({indices({-1})}));
  argmax.x = {0.0, -1, -0.0};
  EXPECT_TRUE(argmax.accepts({indices({2})}));
  argmax.rules = "{}";
  EXPECT_TRUE(argmax.refuses({indices({2})}));
}

TEST(TiedIndex, CountsAlongItsOwnDims) {
  const Expectation columns{.rules = R"({"0": {"gathers": "x", "along": 0}})",
                            .expected = {indices({0, 0})},
                            .x = {5, 7, 5, 1},
                            .x_sizes = {2, 2}};
  EXPECT_TRUE(columns.accepts({indices({1, 0})}));
  EXPECT_TRUE(columns.refuses({indices({0, 1})}));
  const Expectation planes{.rules = R"({"0": {"gathers": "x", "along": 1, "span": 2}})",
                           .expected = {indices({0, 0})},
                           .x = {5, 1, 1, 5, 7, 7, 1, 1},
                           .x_sizes = {2, 2, 2}};
  EXPECT_TRUE(planes.accepts({indices({3, 1})}));
  EXPECT_TRUE(planes.refuses({indices({1, 3})}));
}

TEST(TiedIndex, RepeatsOnlyWhereThatIsNotRuledOut) {
  Expectation top{
      .rules = R"({"0": {"gathers": "x"}})", .expected = {indices({0, 1})}, .x = {5, 5, 1}};
  EXPECT_TRUE(top.accepts({indices({1, 1})}));
  top.rules = R"({"0": {"gathers": "x", "distinct": true}})";
  EXPECT_TRUE(top.refuses({indices({1, 1})}));
  EXPECT_TRUE(top.accepts({indices({1, 0})}));
}

TEST(TiedIndex, FollowsItsValuesIntoAnyOrder) {
  const Expectation top{.rules = R"({"0": {"unordered_along": 0}, "1": {"gathers": "x"}})",
                        .expected = {floats({7, 5}), indices({1, 0})},
                        .x = {5, 7, 1}};
  EXPECT_TRUE(top.accepts({floats({5, 7}), indices({0, 1})}));
  EXPECT_TRUE(top.refuses({floats({7, 5}), indices({0, 1})}));
}

TEST(TiedIndex, FollowsTheReferenceBesideValuesThatAreNotTheSelectedOnes) {
  const Expectation router{.rules = R"({"1": {"gathers": "x"}})",
                           .expected = {floats({0.5}), indices({0})},
                           .x = {5, 5, 0.5}};
  EXPECT_TRUE(router.accepts({floats({0.5}), indices({1})}));
  EXPECT_TRUE(router.refuses({floats({0.5}), indices({2})}));
}

TEST(IndexRange, EndsBeforeItsBound) {
  const Expectation tied{.rules = R"({"0": {"gathers": "x", "below": 2}})",
                         .expected = {indices({0})},
                         .x = {5, 5, 5}};
  EXPECT_TRUE(tied.accepts({indices({1})}));
  EXPECT_TRUE(tied.refuses({indices({2})}));
}

TEST(IndexRange, IsLeftOnlyWhereTheReferenceLeavesIt) {
  const Expectation padded{.rules = R"({"0": {"below": 2, "unordered_along": 0}})",
                           .expected = {indices({1, 0, -1})}};
  EXPECT_TRUE(padded.accepts({indices({0, 1, -1})}));
  EXPECT_TRUE(padded.refuses({indices({1, -1, 0})}));
}

TEST(UnorderedResult, MayMoveOnlyAlongItsDim) {
  Expectation rows{.rules = R"({"0": {"unordered_along": 1}})",
                   .expected = {floats({1, NAN, 3, 4}, {2, 2})}};
  EXPECT_TRUE(rows.accepts({floats({NAN, 1, 4, 3}, {2, 2})}));
  EXPECT_TRUE(rows.refuses({floats({3, NAN, 1, 4}, {2, 2})}));
  rows.rules = "{}";
  EXPECT_TRUE(rows.refuses({floats({1, NAN, 4, 3}, {2, 2})}));
}

TEST(UnspecifiedResult, IsOneThatIsIgnoredOrThatTheReferenceLeavesOut) {
  const Expectation three{.rules = R"({"0": {"ignore": true}})",
                          .expected = {floats({1}), Result{}, floats({3})}};
  EXPECT_TRUE(three.accepts({indices({9, 9}), floats({9}), floats({3})}));
  EXPECT_TRUE(three.refuses({floats({1}), Result{}, floats({9})}));
  EXPECT_TRUE(three.refuses({floats({1}), Result{}, Result{}}));
  EXPECT_TRUE(three.refuses({floats({1}), Result{}}));
}

TEST(ResultStrides, AreFreeUnlessPromisedForADimThatSteps) {
  Expectation row{.expected = {floats({1, 2}, {1, 2})}};
  const auto with_strides = [&](const Dims& strides) {
    Results results = row.expected;
    results[0].strides = strides;
    return results;
  };
  EXPECT_TRUE(row.accepts(with_strides({2, 9})));
  row.rules = R"({"0": {"strides": "[2, 1]"}})";
  EXPECT_TRUE(row.refuses(with_strides({2, 9})));
  EXPECT_TRUE(row.accepts(with_strides({9, 1})));
}

TEST(ValuesOnly, StillComparesAResultThatDiffersInUnitDims) {
  Expectation row{.expected = {floats({1, 2})}};
  EXPECT_TRUE(row.refuses({floats({1, 2}, {1, 2})}));
  EXPECT_TRUE(row.refuses({packed_result(kFloat64, {1, 2})}));
  row.values_only = true;
  EXPECT_TRUE(row.accepts({floats({1, 2}, {1, 2})}));
  EXPECT_TRUE(row.refuses({floats({1, 9}, {1, 2})}));
  EXPECT_TRUE(row.accepts({floats({9, 9, 9})}));
}

TEST(VacuousResult, IsAllNaNOrSixteenZeros) {
  std::vector<double> zeros(15);
  EXPECT_FALSE(is_vacuous({floats(zeros)}));
  EXPECT_TRUE(is_vacuous({floats(zeros), floats({0})}));
  EXPECT_FALSE(is_vacuous({floats(zeros), floats({0, 1})}));
  EXPECT_TRUE(is_vacuous({floats({NAN})}));
  EXPECT_FALSE(is_vacuous({floats({NAN, 0})}));
}

TEST(RoundingNoise, PassesOverAScalarResultThatBecomesNone) {
  Result scalar = floats({3});
  scalar.sizes = scalar.strides = {};
  const Conditioning measured = measure_rounding_noise(
      packed_call(kFloat32, {1}, {1}), {scalar}, false, [](const Call&) { return Results(1); });
  EXPECT_EQ(measured.noise[0], std::vector<float>{0});
}

}  // namespace
}  // namespace layoutfuzz::comparison_test
