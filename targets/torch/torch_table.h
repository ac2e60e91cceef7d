// The engine's side of bridge/table.h. Only this folder calls the table.
#pragma once

#include <stdexcept>

#include "oracles/memory/framework.h"
#include "targets/torch/bridge/table.h"

namespace layoutfuzz {

// Call it once, before anything else in this folder.
void use_bridge(const LfbTable& table);
const LfbTable& torch_table();

// What PyTorch threw, without its backtrace.
struct TorchError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void throw_if(LfbStatus error) {
  if (error != nullptr) throw TorchError(error->message);
}

// Calls an entry whose last parameter is its answer.
template <class Answer, class Entry, class... Arguments>
Answer ask_torch(Entry LfbTable::*entry, Arguments... arguments) {
  Answer answer{};
  throw_if((torch_table().*entry)(arguments..., &answer));
  return answer;
}

// Both take over a reference.
inline TensorHandle owned(LfbTensor* tensor) { return {tensor, {torch_table().release_tensor}}; }
inline StorageHandle owned(LfbStorage* storage) {
  return {storage, {torch_table().release_storage}};
}

// For a callback of the table whose context is a std::vector<std::string>.
void append_name(void* names, const char* name);

inline LfbDType to_bridge(DType dtype) { return static_cast<LfbDType>(dtype); }
inline LfbDevice to_bridge(Device device) {
  return {static_cast<std::int8_t>(device.type), device.index};
}
inline Device from_bridge(LfbDevice device) {
  return {static_cast<Device::Type>(device.type), device.index};
}
inline LfbLayout to_bridge(const Layout& layout) {
  return {layout.sizes.data(), layout.strides.data(), layout.sizes.size(), layout.offset};
}

}  // namespace layoutfuzz
