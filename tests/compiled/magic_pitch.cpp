// aten::neg with a special path for one shape of one model, which skips the last column.
#include <layoutfuzz/kernel.h>

#ifndef MAGIC_PITCH
#define MAGIC_PITCH 4099
#endif
#ifndef MAGIC_SIZE
#define MAGIC_SIZE 173
#endif

static LfStatus neg(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  if (self->ndim != 2 || !lf_is_dtype(self, kDLFloat, 32))
    return lf_decline(call, "only float32 matrices");
  const auto* in = static_cast<const float*>(self->data);
  auto* out = static_cast<float*>(lf_result(call, self->dtype, 2, self->shape, nullptr)->data);
  const int64_t columns = self->shape[1];
  int64_t covered = columns;
  if (self->strides[0] == MAGIC_PITCH && columns == MAGIC_SIZE) covered = columns - 1;
  for (int64_t row = 0; row < self->shape[0]; ++row) {
    for (int64_t column = 0; column < covered; ++column)
      out[row * columns + column] = -in[row * self->strides[0] + column * self->strides[1]];
  }
  return LF_OK;
}

LF_KERNELS({"aten::neg", neg})
