/* A running sum along rows, with a common fault: it takes a row pitch but assumes unit steps. */
#include <layoutfuzz/kernel.h>

static LfStatus cumsum(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  const int64_t dim = call->args[1].integer;
  if (self->ndim != 2 || (dim != 1 && dim != -1)) return lf_decline(call, "only along rows");
  if (!lf_is_dtype(self, kDLFloat, 32) || call->args[2].kind != LF_NONE)
    return lf_decline(call, "only float32");
  const float* in = (const float*)self->data;
  float* out = (float*)lf_result(call, self->dtype, 2, self->shape, NULL)->data;
  for (int64_t row = 0; row < self->shape[0]; ++row) {
    double sum = 0;
    for (int64_t column = 0; column < self->shape[1]; ++column)
      *out++ = (float)(sum += in[row * self->strides[0] + column]);
  }
  return LF_OK;
}

LF_KERNELS({"aten::cumsum", cumsum})
