// The few operations on tensors that targets and benchmarks need, beyond the Framework's.
#pragma once

#include <optional>

#include "oracles/memory/framework.h"

namespace layoutfuzz {

// Goes through the dispatcher, so inside a kernel it is a fresh allocation like any other.
TensorHandle empty_tensor(Device device, DType dtype, const Layout& layout);
TensorHandle tensor_of_ones(Device device, DType dtype, std::int64_t count);
TensorHandle sum_of(const TensorHandle& tensor);
void copy_tensor(const TensorHandle& from, const TensorHandle& to);
// Another reference to a c10::TensorImpl.
TensorHandle share_tensor(void* impl);

// Of its elements, counting each index.
std::int64_t logical_bytes(const TensorHandle& tensor);
const std::byte* storage_start(const TensorHandle& tensor);
bool share_storage(const TensorHandle& first, const TensorHandle& second);
// Nothing unless it is one int64 or uint64.
std::optional<std::uint64_t> single_integer(const TensorHandle& tensor);

}  // namespace layoutfuzz
