// A TORCH_LIBRARY operator named after aten::neg, which takes its input to be contiguous.
#include <ATen/ops/empty.h>
#include <torch/library.h>

static at::Tensor neg(const at::Tensor& self) {
  TORCH_CHECK(self.scalar_type() == at::kFloat, "only float32");
  at::Tensor out = at::empty(self.sizes(), self.options());
  const float* in = self.const_data_ptr<float>();
  for (std::int64_t i = 0; i < self.numel(); ++i) out.mutable_data_ptr<float>()[i] = -in[i];
  return out;
}

TORCH_LIBRARY(vendor, library) { library.def("neg(Tensor self) -> Tensor", neg); }
