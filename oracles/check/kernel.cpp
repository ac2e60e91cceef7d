#include "oracles/check/kernel.h"

#include <algorithm>
#include <array>

namespace layoutfuzz {
namespace {

constexpr std::array<c10::ScalarType, kDTypeCount> kScalarTypes{
    at::kFloat,        at::kDouble,        at::kHalf,        at::kBFloat16,      at::kLong,
    at::kInt,          at::kShort,         at::kChar,        at::kByte,          at::kBool,
    at::kComplexFloat, at::kComplexDouble, at::kComplexHalf, at::kFloat8_e4m3fn, at::kFloat8_e5m2};

}  // namespace

c10::ScalarType to_scalar_type(DType dtype) {
  return kScalarTypes[static_cast<std::size_t>(dtype)];
}

std::optional<DType> from_scalar_type(c10::ScalarType type) {
  const auto* found = std::ranges::find(kScalarTypes, type);
  if (found == kScalarTypes.end()) return std::nullopt;
  return static_cast<DType>(found - kScalarTypes.begin());
}

}  // namespace layoutfuzz
