/* Exposes C, C++ or CUDA kernels to layoutfuzz as a `lib:FILE.so` target. There is nothing to link.
 *
 *   static LfStatus my_relu(LfCall* call) {
 *     const DLTensor* self = call->args[0].tensor;
 *     if (!lf_is_dtype(self, kDLFloat, 32)) return lf_decline(call, "only float32");
 *     DLTensor* out = lf_result(call, self->dtype, self->ndim, self->shape, NULL);
 *     ...
 *     return LF_OK;
 *   }
 *   LF_KERNELS({"aten::relu", my_relu})
 */
#ifndef LAYOUTFUZZ_KERNEL_H
#define LAYOUTFUZZ_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include "layoutfuzz/dlpack.h"

/* Changes whenever a library built against an earlier header would be misread. */
#ifndef LF_ABI_VERSION
#define LF_ABI_VERSION 1
#endif

typedef enum { LF_OK, LF_DECLINED, LF_FAILED } LfStatus;

typedef enum {
  LF_NONE,
  LF_TENSOR,
  LF_BOOL,
  LF_INT,
  LF_FLOAT,
  LF_COMPLEX,
  LF_STRING,
  LF_LIST
} LfKind;

/* One argument. Members that its kind does not use are zero. */
typedef struct LfValue {
  LfKind kind;
  /* `data` is the first element and `byte_offset` is 0, as in PyTorch's own export. `strides` count
   * elements, and are never NULL. */
  const DLTensor* tensor;
  int64_t integer; /* LF_BOOL and LF_INT. */
  double real;     /* Every kind of number. */
  double imaginary;
  const char* text; /* Also dtypes and memory formats, named as in `torch.<name>`. */
  const struct LfValue* items;
  int64_t count;
} LfValue;

/* Everything that it points to is valid until the kernel returns. */
typedef struct LfCall {
  const LfValue* args; /* In the schema's order, with defaults filled in. */
  int64_t arg_count;
  DLDevice device;
  void* stream; /* Queue device work here, and do not wait for it. NULL is the default stream. */
  intptr_t context; /* The kernel's own, from its LfKernel. */

  /* For the functions below. */
  DLTensor* (*add_result)(struct LfCall*, DLDataType, int32_t, const int64_t*, const int64_t*);
  void (*set_message)(struct LfCall*, const char*);
  void* host;
} LfCall;

typedef struct {
  const char* op; /* "aten::add.Tensor", or the name in a spec of your own. */
  LfStatus (*run)(LfCall*);
  const char* variant; /* `lib:FILE.so:VARIANT` chooses it. NULL for the ordinary form. */
  intptr_t context;
} LfKernel;

typedef struct {
  uint32_t abi_version; /* First in every version. */
  uint32_t kernel_count;
  const LfKernel* kernels;
} LfLibrary;

/* Allocates the next result on the call's device, poisoned and between red zones. NULL `strides`
 * mean row-major. An argument that the operator writes is no result: write it in place. When it
 * cannot allocate, it gives NULL, and the call has failed whatever it returns. */
static inline DLTensor* lf_result(LfCall* call, DLDataType dtype, int32_t ndim,
                                  const int64_t* shape, const int64_t* strides) {
  return call->add_result(call, dtype, ndim, shape, strides);
}

/* The next result is None. */
static inline void lf_no_result(LfCall* call) {
  const DLDataType unused = {0, 0, 0};
  call->add_result(call, unused, -1, NULL, NULL);
}

/* An input that the kernel does not support: counted, but neither a pass nor a finding. */
static inline LfStatus lf_decline(LfCall* call, const char* reason) {
  call->set_message(call, reason);
  return LF_DECLINED;
}

/* A call of it also tells its file and line, as a message of its own that the reason follows. */
#define LF_ORIGIN_MARK "\001"
#define LF_QUOTE_(text) #text
#define LF_QUOTE(text) LF_QUOTE_(text)
#define lf_decline(call, ...) \
  lf_decline_from(LF_ORIGIN_MARK __FILE__ ":" LF_QUOTE(__LINE__), call, __VA_ARGS__)

static inline LfStatus lf_decline_from(const char* origin, LfCall* call, const char* reason) {
  call->set_message(call, origin);
  return (lf_decline)(call, reason);
}

/* An accident, such as a failed launch: a finding. */
static inline LfStatus lf_fail(LfCall* call, const char* message) {
  call->set_message(call, message);
  return LF_FAILED;
}

static inline int lf_is_dtype(const DLTensor* tensor, DLDataTypeCode code, int bits) {
  return tensor->dtype.code == code && tensor->dtype.bits == bits;
}

static inline int64_t lf_numel(const DLTensor* tensor) {
  int64_t count = 1;
  for (int32_t dim = 0; dim < tensor->ndim; ++dim) count *= tensor->shape[dim];
  return count;
}

#ifdef __cplusplus
#define LF_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define LF_EXPORT __attribute__((visibility("default")))
#endif

/* Lists the library's kernels, once: LF_KERNELS({"aten::relu", my_relu}, ...) */
#define LF_KERNELS(...)                                                                           \
  LF_EXPORT const LfLibrary* layoutfuzz_library(void) {                                           \
    static const LfKernel kernels[] = {__VA_ARGS__};                                              \
    static const LfLibrary library = {LF_ABI_VERSION, sizeof kernels / sizeof *kernels, kernels}; \
    return &library;                                                                              \
  }

/* Optional: the text of a spec file, for operators that layoutfuzz does not know. In it,
 * "reference": ":NAME" means this library's variant NAME. */
#define LF_SPECS(json) \
  LF_EXPORT const char* layoutfuzz_specs(void) { return json; }

#endif
