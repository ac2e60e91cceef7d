#include "targets/torch/tensor_ops.h"

#include <ATen/ops/empty_strided.h>
#include <ATen/ops/ones.h>

#include "targets/torch/conversions.h"

namespace layoutfuzz {
namespace {

at::TensorOptions options_of(Device device, DType dtype) {
  return at::TensorOptions(to_torch(device)).dtype(to_scalar_type(dtype));
}

}  // namespace

TensorHandle empty_tensor(Device device, DType dtype, const Layout& layout) {
  return handle_of(at::empty_strided(layout.sizes, layout.strides, options_of(device, dtype)));
}

TensorHandle tensor_of_ones(Device device, DType dtype, std::int64_t count) {
  return handle_of(at::ones({count}, options_of(device, dtype)));
}

TensorHandle sum_of(const TensorHandle& tensor) { return handle_of(to_torch(tensor).sum()); }

void copy_tensor(const TensorHandle& from, const TensorHandle& to) {
  to_torch(to).copy_(to_torch(from));
}

std::int64_t logical_bytes(const TensorHandle& tensor) {
  return static_cast<std::int64_t>(to_torch(tensor).nbytes());
}

const std::byte* storage_start(const TensorHandle& tensor) {
  return static_cast<const std::byte*>(impl_of(tensor)->storage().data());
}

bool share_storage(const TensorHandle& first, const TensorHandle& second) {
  return impl_of(first)->storage().is_alias_of(impl_of(second)->storage());
}

std::optional<std::uint64_t> single_integer(const TensorHandle& tensor) {
  const at::Tensor number = to_torch(tensor);
  const c10::ScalarType type = number.scalar_type();
  if (number.numel() != 1 || (type != c10::kLong && type != c10::kUInt64)) return std::nullopt;
  return *static_cast<const std::uint64_t*>(number.cpu().const_data_ptr());
}

}  // namespace layoutfuzz
