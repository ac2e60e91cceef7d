// Floating values beyond the ordinary grid: large, tiny, mixed, far from zero, or with every digit
// in use.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/draw/problem.h"

namespace layoutfuzz {

// Ordinary values reach 4, and those of one sign 5.
inline constexpr double kLargestOrdinary = 8;

// Both change the values that a problem has, within its rules.
void draw_magnitudes(Problem& problem, ChoiceSource& choices);
// Terms of one sign, on which a narrow accumulator stalls. With `may_be_extreme` it may overflow.
void draw_terms_of_long_sum(Problem& problem, bool may_be_extreme, ChoiceSource& choices);

// 0 unless it is floating.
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
