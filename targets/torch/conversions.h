// Between layoutfuzz's types and LibTorch's. Only sources in this folder may include it.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "oracles/memory/framework.h"

namespace layoutfuzz {

c10::ScalarType to_scalar_type(DType dtype);
std::optional<DType> from_scalar_type(c10::ScalarType type);

inline c10::Device to_torch(Device device) {
  return {static_cast<c10::DeviceType>(device.type), device.index};
}
inline Device from_torch(c10::Device device) {
  return {static_cast<Device::Type>(device.type()), device.index()};
}

// A handle points straight at the object, so a question about it changes no reference count.
inline c10::TensorImpl* impl_of(const TensorHandle& tensor) {
  return reinterpret_cast<c10::TensorImpl*>(tensor.get());
}
inline c10::StorageImpl* impl_of(const StorageHandle& storage) {
  return reinterpret_cast<c10::StorageImpl*>(storage.get());
}

// The handle must not be null.
at::Tensor to_torch(const TensorHandle& tensor);
c10::Storage to_torch(const StorageHandle& storage);
// Null for an undefined tensor.
TensorHandle handle_of(at::Tensor tensor);
StorageHandle handle_of(c10::Storage storage);

// Without the dispatcher, which would cost more than a small kernel.
at::Tensor strided_view(c10::Storage storage, c10::ScalarType type, c10::IntArrayRef sizes,
                        c10::IntArrayRef strides, std::int64_t offset);

}  // namespace layoutfuzz
