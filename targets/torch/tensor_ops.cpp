#include "targets/torch/tensor_ops.h"

#include "targets/torch/torch_framework.h"
#include "targets/torch/torch_table.h"

namespace layoutfuzz {
namespace {

StorageHandle storage_of(const TensorHandle& tensor) {
  return owned(ask_torch<LfbStorage*>(&LfbTable::storage_of, tensor.get()));
}

}  // namespace

TensorHandle empty_tensor(Device device, DType dtype, const Layout& layout) {
  return owned(ask_torch<LfbTensor*>(&LfbTable::empty, to_bridge(device), to_bridge(dtype),
                                     to_bridge(layout)));
}

TensorHandle tensor_of_ones(Device device, DType dtype, std::int64_t count) {
  return owned(ask_torch<LfbTensor*>(&LfbTable::ones, to_bridge(device), to_bridge(dtype), count));
}

TensorHandle sum_of(const TensorHandle& tensor) {
  return owned(ask_torch<LfbTensor*>(&LfbTable::sum, tensor.get()));
}

void copy_tensor(const TensorHandle& from, const TensorHandle& to) {
  throw_if(torch_table().copy(from.get(), to.get()));
}

TensorHandle share_tensor(void* impl) {
  auto* tensor = static_cast<LfbTensor*>(impl);
  torch_table().retain_tensor(tensor);
  return owned(tensor);
}

std::int64_t logical_bytes(const TensorHandle& tensor) {
  return ask_torch<std::int64_t>(&LfbTable::logical_bytes, tensor.get());
}

const std::byte* storage_start(const TensorHandle& tensor) {
  return torch_framework().memory_of(storage_of(tensor)).data();
}

bool share_storage(const TensorHandle& first, const TensorHandle& second) {
  return storage_of(first) == storage_of(second);
}

std::optional<std::uint64_t> single_integer(const TensorHandle& tensor) {
  bool is_one = false;
  const auto number = ask_torch<std::uint64_t>(&LfbTable::single_integer, tensor.get(), &is_one);
  return is_one ? std::optional(number) : std::nullopt;
}

}  // namespace layoutfuzz
