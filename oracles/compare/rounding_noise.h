// How far rounding its inputs moves a kernel's results, for one of which nothing else is known.
//
// The kernel runs in its own dtypes on slightly changed inputs. So nothing is compiled anew, and
// what atomics and ties make of a result is measured along with it.
#pragma once

#include <functional>

#include "oracles/compare/comparison.h"

namespace layoutfuzz {

// Sets only Conditioning::noise.
Conditioning measure_rounding_noise(const Call& call, const Results& expected, bool allow_tf32,
                                    const std::function<Results(const Call&)>& run);

}  // namespace layoutfuzz
