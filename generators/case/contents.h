// Questions about the values that a tensor holds, which shrinking, triggers and the oracles share.
#pragma once

#include "generators/case/call.h"

namespace layoutfuzz {

// Ordinary floats reach 4, and those of one sign 5.
inline constexpr double kLargestOrdinary = 8;

// Row-major and exact. Only for an integer or bool dtype.
Dims integers_of(const Tensor& tensor);
bool contains_value(const Tensor& tensor, std::int64_t value);
// Whether two elements are equal, or both NaN.
bool has_ties(const Tensor& tensor);
// Whether it has an integer beyond the ordinary ones.
bool has_large_integers(const Tensor& tensor);

// Both are false unless it is floating or complex.
bool any_float(const Tensor& tensor, bool (*is_wanted)(Number));
bool has_non_finite(const Tensor& tensor);

// The largest magnitude of a finite part; 0 unless it is floating or complex.
double largest_finite(const Tensor& tensor);
// Whether it has a finite floating value beyond the ordinary ones.
bool has_large_floats(const Tensor& tensor);
// Whether its floating values are all far smaller than the ordinary ones, and not all zero.
bool has_tiny_floats(const Tensor& tensor);
// Either of those.
bool has_extreme_floats(const Tensor& tensor);
// Whether it has a value that bfloat16 and float16 would both round.
bool has_full_mantissa(const Tensor& tensor);

}  // namespace layoutfuzz
