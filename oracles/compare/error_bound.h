// How far one floating-point element may be from the reference.
//
// There are two bounds. Within the tight one a result agrees. Past the gross one no order of
// operations or fast approximation explains it. Between them it is `numerics`: shown, not a
// finding.
#pragma once

#include "oracles/compare/comparison.h"

namespace layoutfuzz {

// Two such bounds that hold for every element of a matrix alike.
struct NormwiseBound {
  double tight;
  double gross;
};

class ErrorBound {
 public:
  ErrorBound(const Comparison& comparison, std::size_t result);

  Agreement judge(std::int64_t position, Number actual, Number expected);
  // For integers that differ, and are no indices.
  Agreement judge_integer(std::int64_t position, Number actual, Number expected);
  // The largest gross bound over all finite elements.
  double largest(const Result& expected);
  // For one of the invariants of a factorisation, of which this result is a factor.
  NormwiseBound for_invariant(const Result& expected) const;

 private:
  struct Bounds {
    Number exact;
    double tight;
    double gross;
    double movement = 0;  // Per unit of relative change in the inputs.
  };
  // The gross one is without floor_at().
  Bounds bounds_at(std::int64_t position, Number expected);
  Bounds own_bounds(Number expected) const;
  // What cancellation inside a formula may leave, as in 1 + erf(x), which the conditioning of the
  // function does not show.
  double floor_at(std::int64_t position);
  // Of an element that is past its bounds.
  Agreement judge_range(std::int64_t position, Number actual, Number expected,
                        const Bounds& bounds);
  // What rounding the inputs may do to it where the function is not smooth at that scale.
  double jump_at(std::int64_t position) const;
  // Whether rounding an exponent in float32 explains the error, which may be NaN.
  bool is_lost_in_exponent(std::int64_t position, double error) const;
  bool is_rounded() const;
  // Of an operator whose arithmetic is measured.
  double noise_at(std::int64_t position) const;
  bool is_known(const Conditioning& conditioning) const;
  // How far a sum may drift whose terms all round the same way; 0 for varied terms.
  double drift(const Bounds& bounds);

  const Comparison& comparison_;
  std::size_t result_;
  const DTypeInfo& type_;
  const Tolerance* own_ = nullptr;
  double own_unit_ = 0;      // Unit roundoff of the result.
  double storage_unit_ = 0;  // The same for the coarsest dtype in the call.
  double sum_unit_ = 0;      // The same for the type that sums are kept in.
  double growth_ = 1;        // The square root of the longest possible reduction.
  double tf32_unit_ = 0;     // Where a product may have used it without the spec saying so.
  std::optional<bool> has_repeats_;
  std::optional<double> largest_result_;
};

}  // namespace layoutfuzz
