/* Kernels on float32 vectors. abs is right; the others have faults. */
#include <layoutfuzz/kernel.h>
#include <math.h>
#include <stdlib.h>

enum { kAbs, kNeg, kRelu, kSquare };

static LfStatus pointwise(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  if (self->ndim != 1 || !lf_is_dtype(self, kDLFloat, 32))
    return lf_decline(call, "only float32 vectors");
  const volatile float* in = (const float*)self->data;
  float* out = (float*)lf_result(call, self->dtype, 1, self->shape, NULL)->data;
  const int64_t size = self->shape[0];
  const int64_t stride = self->strides[0];
  if (call->context == kSquare && size > 1 && stride == 3) abort();
  for (int64_t i = 0; i < size; ++i) {
    const float x = in[call->context == kSquare && stride == 0 ? i : i * stride];
    /* Two reads that no result depends on: one past the end, and one in a gap. */
    if (call->context == kNeg && stride == 1) (void)in[i + 1];
    if (call->context == kRelu && stride == 4 && i > 0) (void)in[i * stride - 2];
    const float results[] = {fabsf(x), -x, x < 0 ? 0 : x, x * x};
    out[i] = results[call->context];
  }
  return LF_OK;
}

LF_KERNELS({"abs", pointwise, NULL, kAbs}, {"neg", pointwise, NULL, kNeg},
           {"relu", pointwise, NULL, kRelu}, {"square", pointwise, NULL, kSquare})
