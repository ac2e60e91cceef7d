// Where each allowance of "Tolerances" in docs/verdicts.md ends. Every edge is worked out from its
// rule, and tried from both sides.
#include "oracles/compare/error_bound.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "tests/unit/packed_values.h"

namespace layoutfuzz::error_bound_test {
namespace {

using enum Agreement;
using enum DType;

// One rounding, relative to the value.
constexpr double kBFloat16Rounding = 0x1p-8;
constexpr double kFloat16Rounding = 0x1p-11;
constexpr double kTf32Rounding = 0x1p-11;
constexpr double kApproximation = 0x1p-16;
constexpr double kFloat32Rounding = 0x1p-24;
constexpr double kFloat64Rounding = 0x1p-53;
constexpr double kFloat16SmallestNormal = 0x1p-14;
constexpr double kFloat32SmallestNormal = 0x1p-126;

// One element of the result of f(x). By default, inputs have cancelled to 0 at a scale of 1.
struct Element {
  DType dtype = kFloat32;
  std::optional<DType> x_dtype;  // The result's, when absent.
  Dims x_sizes = {1};
  std::int64_t result_size = 1;
  std::int64_t repeats = 0;  // How many elements of x equal the one before.
  bool is_expanded = false;
  Role role = Role::kInput;
  bool pointwise = false;
  Arithmetic arithmetic = Arithmetic::kRounded;
  std::string reference = "self";
  bool allow_tf32 = false;
  std::vector<Tolerance> tolerances;
  double expected = 0;
  std::optional<double> exact;  // In float64; `expected`, when absent.
  bool has_float64_reference = true;
  float sensitivity = 1;
  double curvature = 0;
  double reach = 1;
  double gain = 1;
  double spread = 0;
  bool has_extreme_inputs = false;
  bool has_headroom = false;
};

class Judged {
 public:
  explicit Judged(Element element) : element_(std::move(element)) {
    op_.schema.pointwise = element_.pointwise;
    op_.arithmetic = element_.arithmetic;
    op_.reference = element_.reference;
    op_.arguments = {{.role = element_.role}};
    std::vector<double> x(product(element_.x_sizes));
    std::iota(x.begin() + element_.repeats, x.end(), 0);
    for (double& value : x) value = std::fmod(value, 101);
    call_ = packed_call(element_.x_dtype.value_or(element_.dtype), x, element_.x_sizes);
    if (element_.is_expanded) call_.tensors[0].layout.strides[0] = 0;
    expected_ = {
        packed_result(element_.dtype, std::vector(element_.result_size, element_.expected))};
    conditioning_.curvature = [this](std::size_t, std::int64_t) { return element_.curvature; };
    conditioning_.reach = [this](std::size_t, std::int64_t) { return element_.reach; };
    conditioning_.gain = [this](std::size_t, std::int64_t) { return element_.gain; };
    conditioning_.spread = [this](std::size_t, std::int64_t, double) { return element_.spread; };
    conditioning_.has_headroom = [this](std::size_t, std::int64_t) {
      return element_.has_headroom;
    };
    conditioning_.has_extreme_inputs = element_.has_extreme_inputs;
    if (!element_.has_float64_reference) return;
    conditioning_.exact = {packed_result(kFloat64, std::vector(element_.result_size, exact()))};
    conditioning_.sensitivity = {std::vector(element_.result_size, element_.sensitivity)};
  }

  double exact() const { return element_.exact.value_or(element_.expected); }
  bool needed_float64() const { return needed_float64_; }
  double largest() { return ErrorBound(comparison_, 0).largest(expected_[0]); }

  Agreement as(double actual) {
    ErrorBound bound(comparison_, 0);
    return is_inexact(element_.dtype) ? bound.judge(0, actual, element_.expected)
                                      : bound.judge_integer(0, actual, element_.expected);
  }

 private:
  Element element_;
  Operator op_;
  Call call_;
  Results expected_;
  Conditioning conditioning_;
  bool needed_float64_ = false;
  Comparison comparison_{.op = op_,
                         .call = call_,
                         .expected = expected_,
                         .conditioning = [this]() -> const Conditioning& {
                           needed_float64_ = true;
                           return conditioning_;
                         },
                         .tolerances = element_.tolerances,
                         .allow_tf32 = element_.allow_tf32};
};

Agreement judged(const Element& element, double actual) { return Judged(element).as(actual); }

// Whether the agreement turns at this distance from the exact value, to one part in a million.
testing::AssertionResult turns_at(const Element& element, double edge, Agreement inside,
                                  Agreement outside) {
  Judged judge(element);
  for (const double sign : {1, -1}) {
    if (judge.as(judge.exact() + sign * edge * (1 - 1e-6)) != inside)
      return testing::AssertionFailure() << "the bound ends before " << sign * edge;
    if (judge.as(judge.exact() + sign * edge * (1 + 1e-6)) != outside)
      return testing::AssertionFailure() << "the bound goes on past " << sign * edge;
  }
  return testing::AssertionSuccess();
}
testing::AssertionResult has_tight_bound(const Element& element, double edge) {
  return turns_at(element, edge, kAgrees, kNumerics);
}
testing::AssertionResult has_gross_bound(const Element& element, double edge) {
  return turns_at(element, edge, kNumerics, kWrong);
}

// Four roundings of the dtype, and eight of a float32 sum for the square root of its length.
constexpr double kFloat32Tight = (4 + 8) * kFloat32Rounding;
constexpr double kFloat32TightOf1024 = (4 + 8 * 32) * kFloat32Rounding;
// Twice that, four fast approximations, a float32 sum, and one approximation of 1.
constexpr double kFloat32Gross = 2 * kFloat32Tight + (4 + 1) * kApproximation + kFloat32Rounding;
constexpr double kFloat32GrossOf1024 =
    2 * kFloat32TightOf1024 + (4 + 1) * kApproximation + 32 * kFloat32Rounding;

// In float16, its own rounding stands for the approximations, and at most 64 terms are summed in
// it.
double float16_gross(double terms, double scale, double floor = 1) {
  const double tight = (4 * kFloat16Rounding + 8 * std::sqrt(terms) * kFloat32Rounding) * scale +
                       kFloat16SmallestNormal;
  return 2 * tight + (4 + std::sqrt(std::min(terms, 64.0))) * kFloat16Rounding * scale +
         4 * kFloat16Rounding * floor;
}

TEST(TightBound, NeedsNoFloat64ReferenceWithinFourRoundingsOrThoseOfASum) {
  for (const auto& [dtype, error] :
       {std::pair(kFloat32, 8 * kFloat32Rounding), std::pair(kBFloat16, 4 * kBFloat16Rounding)}) {
    Judged judge({.dtype = dtype, .expected = 8});
    EXPECT_EQ(judge.as(8 * (1 + error)), kAgrees);
    EXPECT_FALSE(judge.needed_float64());
    judge.as(8 * (1 + 1.01 * error));
    EXPECT_TRUE(judge.needed_float64());
  }
}

TEST(TightBound, IsAFewRoundingsOfTheCoarsestDTypeInTheCall) {
  EXPECT_TRUE(has_tight_bound({}, kFloat32Tight));
  EXPECT_TRUE(has_tight_bound({.dtype = kFloat64}, (4 + 8) * kFloat64Rounding));
  const double bfloat16 = 4 * kBFloat16Rounding + 8 * kFloat32Rounding;
  EXPECT_TRUE(has_tight_bound({.dtype = kBFloat16, .x_dtype = kFloat32}, bfloat16));
  EXPECT_TRUE(has_tight_bound({.dtype = kFloat32, .x_dtype = kBFloat16}, bfloat16));
}

TEST(TightBound, GrowsWithTheSquareRootOfTheLongestSum) {
  EXPECT_TRUE(has_tight_bound({.x_sizes = {32, 32}}, kFloat32TightOf1024));
  EXPECT_TRUE(has_tight_bound({.x_sizes = {4, 32, 32}, .result_size = 4}, kFloat32TightOf1024));
  EXPECT_TRUE(has_tight_bound({.x_sizes = {1024}, .result_size = 1024}, kFloat32TightOf1024));
  EXPECT_TRUE(
      has_tight_bound({.x_sizes = {1024}, .result_size = 1024, .pointwise = true}, kFloat32Tight));
}

TEST(TightBound, ScalesWithTheValueAndWithHowFarItMoves) {
  EXPECT_TRUE(has_tight_bound({.expected = -5, .sensitivity = 0}, 5 * kFloat32Tight));
  EXPECT_TRUE(has_tight_bound({.expected = -5, .sensitivity = 300}, 305 * kFloat32Tight));
}

TEST(TightBound, AssumesThatTermsOfFourCancelWhereThereIsNoFloat64Reference) {
  EXPECT_TRUE(has_tight_bound({.x_sizes = {1024}, .expected = 5, .has_float64_reference = false},
                              (5 + 4 * 32) * kFloat32TightOf1024));
}

TEST(TightBound, HasTwiceTheErrorOfTheReferenceItself) {
  EXPECT_TRUE(has_tight_bound({.expected = 0x1p-10, .exact = 0}, kFloat32Tight + 2 * 0x1p-10));
}

TEST(TightBound, LetsASubnormalBeFlushed) {
  EXPECT_TRUE(has_tight_bound({.sensitivity = 0}, kFloat32SmallestNormal));
  EXPECT_TRUE(has_tight_bound({.dtype = kFloat16, .sensitivity = 0}, kFloat16SmallestNormal));
}

TEST(TightBound, AllowsTf32OnlyToAFloat32MatrixProductOnAGpu) {
  constexpr Arithmetic kMatmul = Arithmetic::kMatmul;
  EXPECT_TRUE(has_tight_bound({.arithmetic = kMatmul, .allow_tf32 = true},
                              4 * kTf32Rounding + 8 * kFloat32Rounding));
  EXPECT_TRUE(has_tight_bound({.arithmetic = kMatmul}, kFloat32Tight));
  EXPECT_TRUE(has_tight_bound({.allow_tf32 = true}, kFloat32Tight));
  EXPECT_TRUE(has_tight_bound({.dtype = kFloat64, .arithmetic = kMatmul, .allow_tf32 = true},
                              (4 + 8) * kFloat64Rounding));
}

TEST(GrossBound, AllowsFastApproximations) {
  EXPECT_TRUE(has_gross_bound({}, kFloat32Gross));
  EXPECT_TRUE(has_gross_bound({.dtype = kFloat16}, float16_gross(1, 1)));
}

TEST(GrossBound, AllowsFloat64ComputedInFloat32) {
  EXPECT_TRUE(has_gross_bound({.dtype = kFloat64, .x_sizes = {1024}},
                              (4 + 1) * kApproximation + 32 * kFloat32Rounding));
}

TEST(GrossBound, AllowsOnlyAShortSumInHalfPrecision) {
  EXPECT_TRUE(has_gross_bound({.x_sizes = {1024}}, kFloat32GrossOf1024));
  for (const std::int64_t terms : {16, 64, 1024})
    EXPECT_TRUE(has_gross_bound({.dtype = kFloat16, .x_sizes = {terms}},
                                float16_gross(static_cast<double>(terms), 1)));
}

TEST(GrossBound, AllowsCancellationInsideAFormulaWhereTheScaleIsZero) {
  EXPECT_TRUE(has_gross_bound({.sensitivity = 0}, kApproximation));
  EXPECT_TRUE(has_gross_bound({.dtype = kBFloat16, .sensitivity = 0}, 4 * kBFloat16Rounding));
}

TEST(GrossBound, IsRelativeWhereAllResultsOfALongReductionAreSmall) {
  constexpr double kSmall = 0x1p-6;
  Element element{.dtype = kFloat16,
                  .x_sizes = {1024},
                  .expected = kSmall,
                  .sensitivity = 0,
                  .reach = 2 * kSmall};
  EXPECT_TRUE(has_gross_bound(element, float16_gross(1024, kSmall, 2 * kSmall)));
  element.x_sizes = {64};
  EXPECT_TRUE(has_gross_bound(element, float16_gross(64, kSmall)));
}

TEST(GrossBound, LetsAFactorMultiplyWhatCancellationLeaves) {
  EXPECT_TRUE(has_gross_bound({.sensitivity = 0, .gain = 1000}, 64 * kFloat32Rounding * 1000));
}

TEST(GrossBound, AllowsTf32WhereAProductMayUseIt) {
  const double gross = 2 * kFloat32Tight + 4 * kTf32Rounding + kFloat32Rounding + kApproximation;
  EXPECT_TRUE(has_gross_bound({.arithmetic = Arithmetic::kMatmul}, gross));
}

TEST(GrossBound, AllowsAJumpThatRoundingExtremeInputsCouldCross) {
  Element element{.sensitivity = 0, .spread = 3, .has_headroom = true};
  EXPECT_TRUE(has_gross_bound(element, kApproximation));
  element.has_extreme_inputs = true;
  EXPECT_TRUE(has_gross_bound(element, 4 * kApproximation + 2 * 3));
}

TEST(GrossBound, IsWhatAFindingReports) {
  EXPECT_NEAR(Judged({}).largest(), kFloat32Gross, 1e-6 * kFloat32Gross);
  EXPECT_EQ(Judged({.dtype = kInt32, .x_dtype = kFloat32}).largest(), 0);
}

// Half a rounding for each term, all in one direction.
constexpr double kFloat32DriftOf1024 = 1024 * kFloat32Rounding / 2;

TEST(Drift, NeedsMoreThanAFifthOfTheTermsToRepeat) {
  EXPECT_TRUE(has_gross_bound({.x_sizes = {1024}, .repeats = 204}, kFloat32GrossOf1024));
  EXPECT_TRUE(has_gross_bound({.x_sizes = {1024}, .repeats = 205},
                              kFloat32GrossOf1024 + kFloat32DriftOf1024));
}

TEST(Drift, ComesWithAnExpandedInput) {
  EXPECT_TRUE(has_gross_bound({.x_sizes = {1024}, .is_expanded = true},
                              kFloat32GrossOf1024 + kFloat32DriftOf1024));
}

TEST(Drift, NeedsRepeatsThatAreRoundedAndSummed) {
  EXPECT_TRUE(has_gross_bound({.x_sizes = {1024}, .repeats = 1000, .role = Role::kOutput},
                              kFloat32GrossOf1024));
  EXPECT_TRUE(has_gross_bound({.x_dtype = kInt32, .x_sizes = {1024}, .repeats = 1000},
                              kFloat32GrossOf1024));
  EXPECT_TRUE(
      has_gross_bound({.x_sizes = {1024}, .repeats = 1000, .pointwise = true}, kFloat32Gross));
}

TEST(Drift, OfHalfPrecisionIsThatOf64TermsAtTheScaleOfPartialSums) {
  const double partial_sums = 3 + 8 * 1;  // The value, and the square root of 64 moves of 1.
  EXPECT_TRUE(
      has_gross_bound({.dtype = kFloat16, .x_sizes = {256}, .repeats = 200, .expected = 3},
                      float16_gross(256, 3 + 1) + 64 * kFloat16Rounding / 2 * partial_sums));
}

TEST(Drift, OfFloat64IsThatOfFloat32) {
  EXPECT_TRUE(
      has_gross_bound({.dtype = kFloat64, .x_sizes = {1024}, .repeats = 1000},
                      (4 + 1) * kApproximation + 32 * kFloat32Rounding + kFloat32DriftOf1024));
}

TEST(Drift, OfATf32ProductIsThatOfFloat32) {
  Element product{.x_sizes = {1024}, .arithmetic = Arithmetic::kMatmul, .allow_tf32 = true};
  const double gross =
      2 * (4 * kTf32Rounding + 8 * 32 * kFloat32Rounding) + (4 + 8 + 4) * kTf32Rounding;
  EXPECT_TRUE(has_gross_bound(product, gross));
  product.repeats = 1000;
  EXPECT_TRUE(has_gross_bound(product, gross + kFloat32DriftOf1024));
}

TEST(Residue, OfAOnePassVarianceIsTheCurvature) {
  EXPECT_TRUE(has_gross_bound({.curvature = 0.01}, kFloat32Gross + 0.01));
  EXPECT_TRUE(has_gross_bound({.pointwise = true, .curvature = 0.01}, kFloat32Gross));
}

TEST(Residue, IsAtMostOneThirtySecond) { EXPECT_TRUE(has_gross_bound({.curvature = 1}, 1.0 / 32)); }

TEST(Overflow, IsWrongWhereTheReferenceHasHeadroom) {
  Element element{.dtype = kFloat16, .expected = 2, .has_extreme_inputs = true};
  for (const double actual : {0.0, double{INFINITY}, double{NAN}}) {
    element.has_headroom = false;
    EXPECT_EQ(judged(element, actual), kNonFinite);
    element.has_headroom = true;
    EXPECT_EQ(judged(element, actual), kWrong);
  }
  EXPECT_EQ(judged({.dtype = kFloat16, .x_sizes = {2048}, .has_headroom = true}, INFINITY), kWrong);
}

TEST(Overflow, IsAllowedWhereTheTermsThemselvesAreOutOfRange) {
  EXPECT_EQ(judged({.dtype = kFloat16,
                    .sensitivity = 60000,
                    .has_extreme_inputs = true,
                    .has_headroom = true},
                   NAN),
            kNonFinite);
}

// The next three are without headroom.
TEST(Overflow, IsAllowedWhereASquareLeavesFloat32) {
  for (const DType dtype : {kFloat32, kFloat64, kBFloat16}) {
    EXPECT_EQ(judged({.dtype = dtype, .expected = 0.99 * 0x1p64}, INFINITY), kWrong);
    EXPECT_EQ(judged({.dtype = dtype, .expected = 1.01 * 0x1p64}, INFINITY), kNonFinite);
    EXPECT_EQ(judged({.dtype = dtype, .expected = 1.01 * 0x1p64}, NAN), kNonFinite);
    EXPECT_EQ(judged({.dtype = dtype, .expected = 1.01 * 0x1p64}, 0), kWrong);
  }
}

TEST(Overflow, IsAllowedInTheLastFourBinadesOfFloat16) {
  EXPECT_EQ(judged({.dtype = kFloat16, .expected = 65504 / 16.0}, INFINITY), kWrong);
  EXPECT_EQ(judged({.dtype = kFloat16, .expected = 4096}, INFINITY), kNonFinite);
}

TEST(Overflow, IsAllowedWhereTermsOf32CouldSumPastTheRange) {
  EXPECT_EQ(judged({.dtype = kFloat16, .x_sizes = {2046}}, INFINITY), kWrong);
  EXPECT_EQ(judged({.dtype = kFloat16, .x_sizes = {2048}}, INFINITY), kNonFinite);
  EXPECT_EQ(judged({.dtype = kFloat16, .x_sizes = {2048}}, NAN), kWrong);
}

TEST(NonFinite, IsAConventionOnlyInTheReferenceOrAtTheEdgeOfItsDomain) {
  EXPECT_EQ(judged({.expected = NAN}, 1), kNonFinite);
  EXPECT_EQ(judged({.expected = -INFINITY}, 1), kNonFinite);
  EXPECT_EQ(judged({.sensitivity = INFINITY}, NAN), kNonFinite);
  EXPECT_EQ(judged({.sensitivity = 1e30F}, NAN), kWrong);
}

TEST(ExactOperator, AgreesWithNoOtherValue) {
  const Element copied{.dtype = kFloat64, .arithmetic = Arithmetic::kExact, .expected = 3};
  EXPECT_EQ(judged(copied, 3), kAgrees);
  EXPECT_EQ(judged(copied, std::nextafter(3.0, 4.0)), kNumerics);
}

TEST(ExactOperator, MayPassThroughFloat32OrFlushASubnormal) {
  constexpr Arithmetic kExact = Arithmetic::kExact;
  EXPECT_TRUE(
      has_gross_bound({.dtype = kFloat64, .arithmetic = kExact, .expected = 3, .curvature = 1},
                      3 * 2 * kFloat32Rounding));
  EXPECT_TRUE(has_gross_bound({.dtype = kBFloat16, .arithmetic = kExact, .expected = 3},
                              3 * 2 * kBFloat16Rounding));
  EXPECT_TRUE(has_gross_bound({.dtype = kFloat16, .arithmetic = kExact}, kFloat16SmallestNormal));
}

TEST(OwnTolerance, ReplacesBothBoundsAndEveryAllowance) {
  Element sum{.x_sizes = {1024}, .repeats = 1000, .expected = -3, .curvature = 1};
  sum.tolerances = {{.relative = 0.1, .absolute = 0.02}};
  EXPECT_TRUE(turns_at(sum, 3 * 0.1 + 0.02, kAgrees, kWrong));
  sum.tolerances = {{.relative = kFloat32Rounding}};
  EXPECT_TRUE(turns_at(sum, 3 * kFloat32Rounding, kAgrees, kWrong));
}

TEST(OwnTolerance, DoesNotCountTheRoundingOfLargeValues) {
  const Element sum{.tolerances = {{.absolute = 1e-5}},
                    .sensitivity = 1e9F,
                    .has_extreme_inputs = true,
                    .has_headroom = true};
  EXPECT_EQ(judged(sum, 1), kNumerics);
  EXPECT_EQ(judged(sum, 1e9), kWrong);
}

TEST(OwnTolerance, IsTheLastThatFitsTheDType) {
  const Tolerance all{.absolute = 1};
  const Tolerance single{.dtype = kFloat32, .absolute = 2};
  const Tolerance half{.dtype = kFloat16, .absolute = 3};
  EXPECT_TRUE(turns_at({.tolerances = {all, single, half}}, 2, kAgrees, kWrong));
  EXPECT_TRUE(has_gross_bound({.tolerances = {half}}, kFloat32Gross));
}

TEST(OwnTolerance, HoldsForIntegersOnlyByName) {
  const Element named{.dtype = kInt8, .tolerances = {{.dtype = kInt8, .absolute = 2}}};
  EXPECT_EQ(judged(named, 2), kAgrees);
  EXPECT_EQ(judged(named, 3), kWrong);
  EXPECT_EQ(judged({.dtype = kInt8, .tolerances = {{.absolute = 2}}}, 2), kWrong);
}

TEST(Quantiser, MayBeOffByOneOnAStep) {
  const Element on_a_step{.dtype = kInt8, .x_dtype = kFloat32, .expected = 5};
  EXPECT_EQ(judged(on_a_step, 4), kNumerics);
  EXPECT_EQ(judged(on_a_step, 6), kNumerics);
  EXPECT_EQ(judged(on_a_step, 7), kWrong);
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kFloat32, .expected = 5, .sensitivity = 0}, 6),
            kWrong);
}

TEST(Quantiser, MayGiveWhatFloat64Gives) {
  const Element element{
      .dtype = kInt8, .x_dtype = kFloat32, .expected = 5, .exact = 6, .sensitivity = 0};
  EXPECT_EQ(judged(element, 6), kNumerics);
  EXPECT_EQ(judged(element, 4), kWrong);
}

TEST(Quantiser, MayBeOffByOneNearAStepOnlyInHalfPrecision) {
  Element element{.dtype = kInt8, .x_dtype = kFloat16, .sensitivity = 0, .curvature = 1};
  EXPECT_EQ(judged(element, 1), kNumerics);
  element.x_dtype = kFloat32;
  EXPECT_EQ(judged(element, 1), kWrong);
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kFloat16, .sensitivity = 0}, 1), kWrong);
}

TEST(Quantiser, IsAnOperatorOfYourOwnThatRounds) {
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kFloat32}, 1), kNumerics);
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kInt32}, 1), kWrong);
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kFloat32, .reference = ""}, 1), kWrong);
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kFloat32, .arithmetic = Arithmetic::kExact}, 1),
            kWrong);
  EXPECT_EQ(judged({.dtype = kInt8, .x_dtype = kFloat32, .has_float64_reference = false}, 1),
            kWrong);
}

}  // namespace
}  // namespace layoutfuzz::error_bound_test
