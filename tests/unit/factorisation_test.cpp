// The matrices that solvers are given, and which factorisations count as the same.
#include <gtest/gtest.h>

#include <cmath>

#include "generators/draw/matrices.h"
#include "generators/draw/values.h"
#include "oracles/compare/comparison.h"
#include "support/json.h"
#include "tests/unit/packed_values.h"

namespace layoutfuzz::factorisation_test {
namespace {

using enum DType;
using enum MatrixKind;

bool holds(MatrixKind kind, const std::vector<double>& square) {
  return holds_matrices(packed_call(kFloat32, square, {2, 2}).tensors[0], kind);
}

TEST(Matrices, AreOfTheirKindInEveryDTypeAndShape) {
  for (std::size_t number = 0; number < kMatrixKindNames.size(); ++number) {
    const auto kind = static_cast<MatrixKind>(number);
    for (const DType dtype : {kFloat32, kBFloat16, kComplex128}) {
      for (const Dims& sizes : {Dims{1, 1}, {3, 2, 2}, {33, 33}, {2, 9, 4}, {1, 5}, {2, 0, 0}}) {
        if ((kind == kHermitian || kind == kPositiveDefinite) &&
            sizes[sizes.size() - 2] != sizes.back())
          continue;
        const Tensor tensor{
            .dtype = dtype,
            .layout = Layout::packed(sizes),
            .values = draw_values(dtype, sizes, {.matrix = kind}, ValueStyle::kTies, number)};
        EXPECT_TRUE(holds_matrices(tensor, kind)) << kMatrixKindNames.at(number);
      }
    }
  }
}

TEST(Matrices, AreNotWhatAnEditHasSpoilt) {
  EXPECT_TRUE(holds(kFullRank, {0.5, 2, -3, 0}));
  EXPECT_FALSE(holds(kDiagonallyDominant, {0.5, 2, -3, 0}));
  EXPECT_FALSE(holds(kFullRank, {2, 2, 2, 2}));
  EXPECT_FALSE(holds(kFullRank, {2, 0, 0, 0}));
  EXPECT_FALSE(holds(kFullRank, {2, NAN, 0, 2}));
  EXPECT_FALSE(holds_matrices(packed_call(kFloat32, {0, 2}, {1, 2}).tensors[0], kFullRank));
  EXPECT_FALSE(holds(kHermitian, {2, 0.5, 0.25, 2}));
  EXPECT_FALSE(holds(kPositiveDefinite, {2, 0.5, 0.5, -2}));
  EXPECT_FALSE(holds(kLowerTriangular, {2, 0.5, 0.5, 2}));
}

Result square(const std::vector<double>& numbers) {
  return packed_result(kFloat32, numbers, {2, 2});
}
Result pair(double first, double second, DType dtype = kFloat32) {
  return packed_result(dtype, {first, second});
}

Agreement judge(const char* kind, const Results& expected, const Results& actual) {
  const Json spec{{"ops", "f"}, {"args", {{"x", "shape()"}}}, {"factorisation", kind}};
  const Operator op = make_operator({{"name", "custom::f"}, {"spec", spec}});
  const Call call = packed_call(kFloat32, {0}, {1});
  const Conditioning unknown;
  const auto conditioning = [&]() -> const Conditioning& { return unknown; };
  return Comparison{op, call, expected, conditioning, {}}.judge(actual).agreement;
}

TEST(Factorisation, MayFlipPairsOfSingularVectors) {
  const Result u = square({0.6, -0.8, 0.8, 0.6});
  const Result flipped = square({-0.6, -0.8, -0.8, 0.6});
  const Results expected{u, pair(3, 2), square({1, 0, 0, 1})};
  EXPECT_EQ(judge("svd", expected, {flipped, pair(3, 2), square({-1, 0, 0, 1})}),
            Agreement::kAgrees);
  EXPECT_EQ(judge("svd", expected, {flipped, pair(3, 2), square({1, 0, 0, 1})}), Agreement::kWrong);
  // These two have the right product.
  EXPECT_EQ(
      judge("svd", expected, {square({1.2, -0.8, 1.6, 0.6}), pair(3, 2), square({0.5, 0, 0, 1})}),
      Agreement::kWrong);
  EXPECT_EQ(
      judge("svd", expected, {square({-0.8, 0.6, 0.6, 0.8}), pair(2, 3), square({0, 1, 1, 0})}),
      Agreement::kWrong);
}

TEST(Factorisation, MayPivotOtherwise) {
  // Both are [[1, 3], [2, 4]].
  const Results expected{square({2, 4, 0.5, 1}), pair(2, 2, kInt32)};
  const Result unpivoted = square({1, 3, 2, -2});
  EXPECT_EQ(judge("packed_lu", expected, {unpivoted, pair(1, 2, kInt32)}), Agreement::kAgrees);
  EXPECT_EQ(judge("packed_lu", expected, {unpivoted, pair(2, 2, kInt32)}), Agreement::kWrong);
  EXPECT_EQ(judge("packed_lu", expected, {unpivoted, pair(0, 1, kInt32)}), Agreement::kWrong);
}

TEST(Factorisation, MayUseBlocksOfAnotherSize) {
  // Both are [[1, 2], [2, 1]].
  const Results expected{square({1, 0, 2, 1}), pair(-2, -2, kInt32)};
  const Result plain = square({1, 0, 2, -3});
  EXPECT_EQ(judge("packed_ldl", expected, {plain, pair(1, 2, kInt32)}), Agreement::kAgrees);
  EXPECT_EQ(judge("packed_ldl", expected, {plain, pair(-2, -2, kInt32)}), Agreement::kWrong);
  EXPECT_EQ(judge("packed_ldl", expected, {plain, pair(-2, 2, kInt32)}), Agreement::kWrong);
}

TEST(Factorisation, MustHaveFactorsOfTheRightForm) {
  const Result identity = square({1, 0, 0, 1});
  const Results expected{identity, square({2, 1, 0, 3})};
  EXPECT_EQ(judge("qr", expected, {square({0, 1, 1, 0}), square({0, 3, 2, 1})}), Agreement::kWrong);
  EXPECT_EQ(judge("lu", {identity, identity, expected[1]}, {identity, expected[1], identity}),
            Agreement::kWrong);
}

TEST(Factorisation, MayListEigenvaluesInAnyOrder) {
  EXPECT_EQ(judge("eigenvalues", {pair(3, -2)}, {pair(-2, 3)}), Agreement::kAgrees);
  EXPECT_EQ(judge("eigenvalues", {pair(3, -2)}, {pair(-2, 3.0001)}), Agreement::kNumerics);
  EXPECT_EQ(judge("eigenvalues", {pair(3, -2)}, {pair(3, 3)}), Agreement::kWrong);
  EXPECT_EQ(judge("eigenvalues", {pair(3, -2)}, {pair(3, NAN)}), Agreement::kWrong);
}

}  // namespace
}  // namespace layoutfuzz::factorisation_test
