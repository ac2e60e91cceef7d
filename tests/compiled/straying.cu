// aten::neg on vectors, with one fault for each macro. A comment marks the line to name.
#include <layoutfuzz/kernel.h>

namespace {

__global__ void negate(const float* in, int64_t stride, float* out, int64_t count) {
  const int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
#if defined(IGNORES_STRIDE)
  const float value = i < count ? __ldg(in + i) : 0;  // IGNORES_STRIDE
  if (i < count) out[i] = -value;
#else
  const float value = i < count ? in[i * stride] : 0;
  out[i] = -value;  // STORES_PAST_END
#endif
}

LfStatus neg(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  if (self->ndim != 1 || !lf_is_dtype(self, kDLFloat, 32)) return lf_decline(call, "vectors");
  const int64_t count = self->shape[0];
  auto* out = static_cast<float*>(lf_result(call, self->dtype, 1, self->shape, nullptr)->data);
  if (count == 0) return LF_OK;
  negate<<<(count + 31) / 32, 32, 0, static_cast<cudaStream_t>(call->stream)>>>(
      static_cast<const float*>(self->data), self->strides[0], out, count);
  return LF_OK;
}

}  // namespace

LF_KERNELS({"aten::neg", neg})
