// TORCH_LIBRARY operators that are named after ATen's.
#include <ATen/ops/empty.h>
#include <torch/library.h>

// It takes its input to be contiguous.
static at::Tensor neg(const at::Tensor& self) {
  TORCH_CHECK(self.scalar_type() == at::kFloat, "only float32");
  at::Tensor out = at::empty(self.sizes(), self.options());
  const float* in = self.const_data_ptr<float>();
  for (std::int64_t i = 0; i < self.numel(); ++i) out.mutable_data_ptr<float>()[i] = -in[i];
  return out;
}

static at::Tensor complaining_abs(const at::Tensor& self) {
  TORCH_CHECK(self.is_contiguous(), std::getenv("COMPLAINT"));
  return self.abs();
}

TORCH_LIBRARY(vendor, library) {
  library.def("neg(Tensor self) -> Tensor", neg);
  library.def("abs(Tensor self) -> Tensor", complaining_abs);
}
