// How far one floating-point element may be from the reference.
//
// There are two bounds. Within the tight one a result agrees. Past the gross one no order of
// operations or fast approximation explains it. Between them it is `numerics`: shown, not a
// finding.
#pragma once

#include "oracles/compare/comparison.h"

namespace layoutfuzz {

class ErrorBound {
 public:
  ErrorBound(const Comparison& comparison, std::size_t result);

  Agreement judge(std::int64_t position, Number actual, Number expected);
  // For integers that differ, and are no indices.
  Agreement judge_integer(std::int64_t position, Number actual, Number expected);
  // The largest gross bound over all finite elements.
  double largest(const Result& expected);

 private:
  struct Bounds {
    Number exact;
    double tight;
    double gross;
    double scale = 0;  // Of the partial sums; 0 where nothing is summed.
  };
  Bounds bounds_at(std::int64_t position, Number expected);
  // Of an operator whose arithmetic is measured.
  double noise_at(std::int64_t position) const;
  bool is_known(const Conditioning& conditioning) const;
  // How far a sum of equal terms may drift, relative to its scale; 0 unless an input repeats.
  double drift();

  const Comparison& comparison_;
  std::size_t result_;
  const DTypeInfo& type_;
  const Tolerance* own_ = nullptr;
  double storage_unit_ = 0;  // Unit roundoff of the coarsest dtype in the call.
  double sum_unit_ = 0;      // The same for the type that sums are kept in.
  double growth_ = 1;        // The square root of the longest possible reduction.
  std::optional<double> drift_;
};

}  // namespace layoutfuzz
