#include "oracles/compare/widening.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

// This flag of ATen's softmax demands a float16 input, and gives a float32 result.
constexpr const char* kHalfToFloat = "half_to_float";

}  // namespace

bool is_narrow(const Tensor& tensor) {
  return is_inexact(tensor.dtype) && info(tensor.dtype).precision < 24;
}

Call widened(Call call, DType real) {
  const auto wider = [&](DType dtype) {
    if (!is_inexact(dtype) || info(dtype).precision >= info(real).precision) return dtype;
    return !is_complex(dtype)        ? real
           : real == DType::kFloat64 ? DType::kComplex128
                                     : DType::kComplex64;
  };
  for (Tensor& tensor : call.tensors) retype_tensor(tensor, wider(tensor.dtype));
  for (Argument& argument : call.arguments) {
    if (const auto dtype = dtype_named_by(argument.value)) argument.value = name_of(wider(*dtype));
    if (argument.name == kHalfToFloat) argument.value = false;
  }
  fit_storages(call);
  return call;
}

Results narrowed(const Call& call, Results wide) {
  const auto narrow = std::ranges::find_if(call.tensors, is_narrow);
  const Value* stays_wide = call.find(kHalfToFloat);
  if (narrow == call.tensors.end() || (stays_wide != nullptr && stays_wide->truthy())) return wide;
  for (Result& result : wide) {
    if (result.dtype != DType::kFloat32) continue;
    result.values = convert_values(result.values, result.dtype, narrow->dtype);
    result.dtype = narrow->dtype;
  }
  return wide;
}

}  // namespace layoutfuzz
