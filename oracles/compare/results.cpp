#include "oracles/compare/results.h"

#include <algorithm>

#include "generators/case/call.h"
#include "generators/case/same_bytes.h"

namespace layoutfuzz {

bool are_shaped_alike(const Result& first, const Result& second) {
  return first.defined == second.defined && first.dtype == second.dtype &&
         first.sizes == second.sizes;
}

bool are_identical(const Results& first, const Results& second) {
  return std::ranges::equal(first, second, [](const Result& a, const Result& b) {
    return are_shaped_alike(a, b) && same_bytes(a.values, b.values);
  });
}

bool have_same_metadata(const Results& first, const Results& second) {
  return std::ranges::equal(first, second, are_shaped_alike);
}

Results in_dtypes_of(const Results& model, Results results) {
  for (std::size_t index = 0; index < std::min(model.size(), results.size()); ++index) {
    Result& result = results[index];
    const DType dtype = model[index].dtype;
    if (dtype == result.dtype || !is_inexact(dtype) || !is_inexact(result.dtype)) continue;
    result.values = convert_values(result.values, result.dtype, dtype);
    result.dtype = dtype;
  }
  return results;
}

bool is_all_finite(const Results& results) {
  return std::ranges::all_of(results, [](const Result& result) {
    for (std::int64_t i = 0; is_inexact(result.dtype) && i < result.numel(); ++i) {
      if (!is_finite(result.at(i))) return false;
    }
    return true;
  });
}

bool is_vacuous(const Results& results) {
  constexpr std::int64_t kManyZeros = 16;
  std::int64_t zeros = 0;
  std::int64_t nans = 0;
  for (const Result& result : results) {
    for (std::int64_t i = 0; result.defined && i < result.numel(); ++i) {
      const Number number = result.at(i);
      if (number != 0.0 && !is_nan(number)) return false;
      ++(is_nan(number) ? nans : zeros);
    }
  }
  return zeros == 0 ? nans > 0 : zeros >= kManyZeros;
}

}  // namespace layoutfuzz
