#include "generators/case/contents.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace layoutfuzz {
namespace {

constexpr double kLargestTiny = 0x1p-6;
// The least that ValueStyle::kLarge adds.
constexpr double kLargestOrdinaryInteger = 0x1p13;

}  // namespace

Dims integers_of(const Tensor& tensor) {
  Dims numbers;
  for (std::size_t at = 0; at < tensor.values->size(); at += element_bytes(tensor.dtype))
    numbers.push_back(read_integer(tensor.dtype, tensor.values->data() + at));
  return numbers;
}

bool contains_value(const Tensor& tensor, std::int64_t value) {
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    if (tensor.at(i).real() == static_cast<double>(value)) return true;
  }
  return false;
}

bool has_ties(const Tensor& tensor) {
  std::set<std::pair<double, double>> seen;
  bool seen_nan = false;  // Two of them tie for an extreme.
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    const Number number = tensor.at(i);
    if (is_nan(number) ? std::exchange(seen_nan, true)
                       : !seen.emplace(number.real(), number.imag()).second)
      return true;
  }
  return false;
}

bool has_large_integers(const Tensor& tensor) {
  for (std::int64_t i = 0; !is_inexact(tensor.dtype) && i < tensor.layout.numel(); ++i) {
    if (std::abs(tensor.at(i).real()) > kLargestOrdinaryInteger) return true;
  }
  return false;
}

bool any_float(const Tensor& tensor, bool (*is_wanted)(Number)) {
  for (std::int64_t i = 0; is_inexact(tensor.dtype) && i < tensor.layout.numel(); ++i) {
    if (is_wanted(tensor.at(i))) return true;
  }
  return false;
}

bool has_non_finite(const Tensor& tensor) {
  return any_float(tensor, [](Number number) { return !is_finite(number); });
}

double largest_finite(const Tensor& tensor) {
  double largest = 0;
  for (std::int64_t i = 0; is_inexact(tensor.dtype) && i < tensor.layout.numel(); ++i) {
    const Number number = tensor.at(i);
    if (is_finite(number))
      largest = std::max({largest, std::abs(number.real()), std::abs(number.imag())});
  }
  return largest;
}

bool has_large_floats(const Tensor& tensor) { return largest_finite(tensor) > kLargestOrdinary; }

bool has_tiny_floats(const Tensor& tensor) {
  const double largest = largest_finite(tensor);
  return largest > 0 && largest <= kLargestTiny;
}

bool has_extreme_floats(const Tensor& tensor) {
  return has_large_floats(tensor) || has_tiny_floats(tensor);
}

bool has_full_mantissa(const Tensor& tensor) {
  for (std::int64_t i = 0; is_inexact(tensor.dtype) && i < tensor.layout.numel(); ++i) {
    int exponent = 0;
    const double digits =
        std::ldexp(std::frexp(tensor.at(i).real(), &exponent), info(DType::kFloat16).precision);
    if (std::isfinite(digits) && digits != std::trunc(digits)) return true;
  }
  return false;
}

}  // namespace layoutfuzz
