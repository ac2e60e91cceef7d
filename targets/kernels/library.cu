// The bundled kernels, in their correct forms and with each planted fault.
#include "targets/kernels/common.cuh"

using namespace bundled;

#define FORMS_OF(op, run)                               \
  {op, run}, {op, run, "unmasked_tail", kUnmaskedTail}, \
      {op, run, "ignored_stride", kIgnoredStride}, {    \
    op, run, "misaligned_load", kMisalignedLoad         \
  }

constexpr const char* kReluPermute = "layoutfuzz::relu_permute";

// clang-format off
LF_KERNELS(
    FORMS_OF("aten::add.Tensor", add),
    FORMS_OF("aten::argmin", argmin),
    FORMS_OF("aten::_softmax", softmax),
    FORMS_OF(kReluPermute, relu_permute),
    {"aten::argmin", argmin, "missing_barrier", kMissingBarrier},
    {"aten::_softmax", softmax, "missing_barrier", kMissingBarrier},
    {kReluPermute, relu_permute, "missing_barrier", kMissingBarrier},
    {kReluPermute, relu_permute, "view_for_copy", kViewForCopy},
    {kReluPermute, relu_permute_reference, "reference"})
// clang-format on

LF_SPECS(R"json({
  "ops": "layoutfuzz::relu_permute", "dtypes": "float32 bfloat16", "arithmetic": "exact",
  "reference": ":reference",
  "args": {
    "x0": "shape(2, 3)",
    "x1": {"shape": "maybe(x0)"},
    "axes": {"value": "[1, 0] if len(x0) == 2 else one_of([0, 2, 1], [2, 1, 0], [1, 0, 2])"},
    "copy": "one_of(True, True, False)"
  },
  "let": {
    "Y": "[x0[axis] for axis in axes]",
    "CopyStrides": "[numel(Y[i + 1:]) for i in range(len(Y))]",
    "ViewStrides": "[numel(x0[axis + 1:]) for axis in axes]"
  },
  "results": {"0": {"strides": "CopyStrides if copy else ViewStrides"}}
})json")
