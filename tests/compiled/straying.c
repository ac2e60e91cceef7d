/* Kernels for aten::neg on vectors, with one fault each. A comment marks the line to name. */
#include <layoutfuzz/kernel.h>
#include <stdlib.h>
#include <string.h>

static float element(const DLTensor* self, int64_t i) {
  const float* in = (const float*)self->data;
#if defined(IGNORES_STRIDE)
  return in[i]; /* IGNORES_STRIDE */
#elif defined(CRASHES)
  return in[i * self->strides[0] + (self->strides[0] == 0 ? 1LL << 42 : 0)]; /* CRASHES */
#else
  return in[i * self->strides[0]];
#endif
}

static LfStatus neg(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  if (self->ndim != 1 || !lf_is_dtype(self, kDLFloat, 32)) return lf_decline(call, "vectors");
  const int64_t count = self->shape[0];
  float* out = (float*)lf_result(call, self->dtype, 1, self->shape, NULL)->data;
  volatile float* scratch = calloc(count + 1, sizeof(float));
  for (int64_t i = 0; i < count; ++i) scratch[i] = element(self, i);
#if defined(OVERFLOWS_HEAP)
  if (count > 2) scratch[count + 1] = 0; /* OVERFLOWS_HEAP */
#elif defined(STORES_WHOLE_VECTORS)
  typedef float Four __attribute__((vector_size(16), aligned(4)));
  for (int64_t i = 0; i < count; i += 4) {
    *(volatile Four*)(out + i) = (Four){0}; /* STORES_WHOLE_VECTORS */
  }
#elif defined(COPIES_TOO_MUCH)
  memset(out, 0, (count + 15) / 16 * 64); /* COPIES_TOO_MUCH */
#endif
  for (int64_t i = 0; i < count; ++i) out[i] = -scratch[i];
#if defined(STORES_PAST_END)
  if (count % 2 == 1) out[count] = 1; /* STORES_PAST_END */
#endif
  free((void*)scratch);
  return LF_OK;
}

LF_KERNELS({"aten::neg", neg})
