// Packed tensors and results, written out by hand.
#pragma once

#include "generators/case/call.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

inline Bytes packed_bytes(DType dtype, const std::vector<double>& numbers) {
  Bytes bytes(numbers.size() * element_bytes(dtype));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    write_number(dtype, bytes.data() + i * element_bytes(dtype), numbers[i]);
  return bytes;
}

// A vector, unless `sizes` are given.
inline Result packed_result(DType dtype, const std::vector<double>& numbers, Dims sizes = {}) {
  if (sizes.empty()) sizes = {std::ssize(numbers)};
  return {.defined = true,
          .dtype = dtype,
          .sizes = sizes,
          .strides = Layout::packed(sizes).strides,
          .values = packed_bytes(dtype, numbers)};
}

// The call f(x).
inline Call packed_call(DType dtype, const std::vector<double>& x, const Dims& sizes) {
  Call call{.arguments = {{"x", TensorRef{0}}},
            .tensors = {{.dtype = dtype,
                         .layout = Layout::packed(sizes),
                         .values = std::make_shared<Bytes>(packed_bytes(dtype, x))}},
            .storages = {{}}};
  fit_storages(call);
  return call;
}

}  // namespace layoutfuzz
