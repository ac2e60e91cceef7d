// The operators that the harness calls for its own ends: to allocate, fill and copy.
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>

#include "targets/torch/bridge/conversions.h"

namespace layoutfuzz::bridge {
namespace {

at::TensorOptions options_of(LfbDevice device, LfbDType dtype) {
  return at::TensorOptions(to_torch(device)).dtype(to_scalar_type(dtype));
}

at::Tensor empty_bytes(LfbDevice device, std::int64_t bytes) {
  return at::empty({bytes}, at::TensorOptions(at::kByte).device(to_torch(device)));
}

void filled_storage(LfbDevice device, std::int64_t bytes, std::uint8_t fill, LfbStorage** storage) {
  const at::Tensor block = empty_bytes(device, bytes).fill_(fill);
  if (!block.is_cpu()) block.narrow(0, 0, 1).cpu();  // Waits: any stream may use it next.
  *storage = handle_of(block.storage());
}

void empty(LfbDevice device, LfbDType dtype, LfbLayout layout, LfbTensor** tensor) {
  *tensor =
      handle_of(at::empty_strided(sizes_of(layout), strides_of(layout), options_of(device, dtype)));
}

void make_buffer(LfbDevice device, std::int64_t bytes, LfbTensor** buffer) {
  *buffer = handle_of(empty_bytes(device, bytes));
}

void ones(LfbDevice device, LfbDType dtype, std::int64_t count, LfbTensor** tensor) {
  *tensor = handle_of(at::ones({count}, options_of(device, dtype)));
}

void sum(LfbTensor* tensor, LfbTensor** total) { *total = handle_of(to_torch(tensor).sum()); }

void copy(LfbTensor* from, LfbTensor* to) { to_torch(to).copy_(to_torch(from)); }

void copy_to_cpu(LfbTensor* tensor, LfbTensor** copied) {
  const at::Tensor source = to_torch(tensor);
  *copied = handle_of(source._is_zerotensor() ? source.clone().cpu() : source.cpu());
}

void upload(LfbTensor* buffer, std::int64_t position, void* from, std::int64_t bytes) {
  to_torch(buffer).narrow(0, position, bytes).copy_(at::from_blob(from, {bytes}, at::kByte));
}

void download(LfbTensor* buffer, std::int64_t position, void* to, std::int64_t bytes) {
  at::from_blob(to, {bytes}, at::kByte).copy_(to_torch(buffer).narrow(0, position, bytes));
}

void single_integer(LfbTensor* tensor, bool* is_one, std::uint64_t* number) {
  const at::Tensor held = to_torch(tensor);
  const c10::ScalarType type = held.scalar_type();
  *is_one = held.numel() == 1 && (type == c10::kLong || type == c10::kUInt64);
  if (*is_one) *number = *static_cast<const std::uint64_t*>(held.cpu().const_data_ptr());
}

}  // namespace

void add_tensor_ops(LfbTable& table) {
  table.filled_storage = entry<filled_storage>;
  table.empty = entry<empty>;
  table.make_buffer = entry<make_buffer>;
  table.ones = entry<ones>;
  table.sum = entry<sum>;
  table.copy = entry<copy>;
  table.copy_to_cpu = entry<copy_to_cpu>;
  table.upload = entry<upload>;
  table.download = entry<download>;
  table.single_integer = entry<single_integer>;
}

}  // namespace layoutfuzz::bridge
