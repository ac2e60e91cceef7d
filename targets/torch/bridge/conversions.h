// Between the table's types and LibTorch's.
#pragma once

#include <ATen/core/Tensor.h>

#include "targets/torch/bridge/entries.h"

namespace layoutfuzz::bridge {

c10::ScalarType to_scalar_type(LfbDType dtype);
LfbDType from_scalar_type(c10::ScalarType type);

inline c10::Device to_torch(LfbDevice device) {
  return {static_cast<c10::DeviceType>(device.type), device.index};
}
inline LfbDevice from_torch(c10::Device device) {
  return {static_cast<std::int8_t>(device.type()), device.index()};
}

inline c10::IntArrayRef sizes_of(const LfbLayout& layout) { return {layout.sizes, layout.rank}; }
inline c10::IntArrayRef strides_of(const LfbLayout& layout) {
  return {layout.strides, layout.rank};
}

// A handle points straight at the object, so a question about it changes no reference count.
inline c10::TensorImpl* impl_of(LfbTensor* tensor) {
  return reinterpret_cast<c10::TensorImpl*>(tensor);
}
inline c10::StorageImpl* impl_of(LfbStorage* storage) {
  return reinterpret_cast<c10::StorageImpl*>(storage);
}

// Another reference. The handle must not be null.
at::Tensor to_torch(LfbTensor* tensor);
c10::Storage to_torch(LfbStorage* storage);
// Null for an undefined tensor.
LfbTensor* handle_of(at::Tensor tensor);
LfbStorage* handle_of(c10::Storage storage);
void release_tensor(LfbTensor* tensor);
void release_storage(LfbStorage* storage);

// Without the dispatcher, which would cost more than a small kernel.
at::Tensor strided_view(c10::Storage storage, c10::ScalarType type, c10::IntArrayRef sizes,
                        c10::IntArrayRef strides, std::int64_t offset);

// On a vendor's device, moves the memory of a tensor at offset 0 into one that the backend has
// allocated. Its kernels may read what its `empty` records, as torch_npu's do from `npu_desc_`.
at::Tensor as_backend_tensor(at::Tensor tensor);

}  // namespace layoutfuzz::bridge
