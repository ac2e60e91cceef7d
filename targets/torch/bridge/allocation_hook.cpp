// Intercepts torch.empty and its relatives, and fills what PyTorch's CPU allocator gives.
#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty_ops.h>
#include <ATen/ops/empty_strided_ops.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/TorchDispatchModeTLS.h>
#include <c10/util/strides.h>
#include <torch/library.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "targets/torch/bridge/conversions.h"

namespace layoutfuzz::bridge {
namespace {

// A key that PyTorch sets aside for modes outside its own code. Unlike a custom allocator, it works
// alike on every device.
constexpr c10::DispatchKey kMode = c10::DispatchKey::TESTING_ONLY_GenericMode;

thread_local LfbAllocator serving{};  // Without `allocate` while nothing is hooked.

struct EmptyOptions {
  std::optional<at::ScalarType> dtype;
  std::optional<at::Layout> layout;
  std::optional<at::Device> device;
  std::optional<bool> pinned;

  std::optional<at::Tensor> serve(c10::IntArrayRef sizes, c10::IntArrayRef strides,
                                  std::optional<at::MemoryFormat> format = {}) const {
    const auto negative = [](std::int64_t number) { return number < 0; };
    const at::ScalarType type = c10::dtype_or_default(dtype);
    if (serving.allocate == nullptr || c10::layout_or_default(layout) != at::kStrided ||
        pinned.value_or(false) || c10::isQIntType(type) || sizes.size() != strides.size() ||
        std::any_of(sizes.begin(), sizes.end(), negative) ||
        std::any_of(strides.begin(), strides.end(), negative)) {
      return std::nullopt;
    }
    const auto bytes = static_cast<std::int64_t>(
        at::detail::computeStorageNbytes(sizes, strides, c10::elementSize(type)));
    const c10::impl::ExcludeDispatchKeyGuard unhooked(kMode);  // The allocator may allocate too.
    const LfbDevice place = from_torch(c10::device_or_default(device));
    LfbStorage* handle = nullptr;
    if (const char* error = serving.allocate(serving.context, place, bytes, &handle))
      throw std::runtime_error(error);
    if (handle == nullptr) return std::nullopt;
    c10::Storage storage(c10::intrusive_ptr<c10::StorageImpl>::reclaim(impl_of(handle)));
    at::Tensor tensor = strided_view(std::move(storage), type, sizes, strides, 0);
    if (format) tensor.unsafeGetTensorImpl()->empty_tensor_restride(*format);
    return as_backend_tensor(std::move(tensor));
  }
};

// torch.compile traces with symbolic sizes and under a dispatch mode, and wants no real memory.
bool is_traced(c10::SymIntArrayRef sizes) {
  return c10::impl::TorchDispatchModeTLS::stack_len() > 0 || !c10::asIntArrayRefSlowOpt(sizes);
}

at::Tensor hooked_empty(c10::SymIntArrayRef sizes, std::optional<at::ScalarType> dtype,
                        std::optional<at::Layout> layout, std::optional<at::Device> device,
                        std::optional<bool> pinned, std::optional<at::MemoryFormat> format) {
  if (!is_traced(sizes)) {
    const c10::IntArrayRef plain = C10_AS_INTARRAYREF_SLOW(sizes);
    if (auto tensor = EmptyOptions{dtype, layout, device, pinned}.serve(
            plain, c10::contiguous_strides(plain), format))
      return *tensor;
  }
  const c10::impl::ExcludeDispatchKeyGuard unhooked(kMode);
  return at::_ops::empty_memory_format::call(sizes, dtype, layout, device, pinned, format);
}

at::Tensor hooked_empty_strided(c10::SymIntArrayRef sizes, c10::SymIntArrayRef strides,
                                std::optional<at::ScalarType> dtype,
                                std::optional<at::Layout> layout, std::optional<at::Device> device,
                                std::optional<bool> pinned) {
  if (!is_traced(sizes) && !is_traced(strides)) {
    if (auto tensor = EmptyOptions{dtype, layout, device, pinned}.serve(
            C10_AS_INTARRAYREF_SLOW(sizes), C10_AS_INTARRAYREF_SLOW(strides)))
      return *tensor;
  }
  const c10::impl::ExcludeDispatchKeyGuard unhooked(kMode);
  return at::_ops::empty_strided::call(sizes, strides, dtype, layout, device, pinned);
}

TORCH_LIBRARY_IMPL(_, TESTING_ONLY_GenericMode, library) {
  library.fallback(torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(aten, TESTING_ONLY_GenericMode, library) {
  library.impl("empty.memory_format", TORCH_FN(hooked_empty));
  library.impl("empty_strided", TORCH_FN(hooked_empty_strided));
}

// PyTorch's own CPU kernels mostly allocate without the dispatcher. They get the fill alone.
class FillingAllocator final : public c10::Allocator {
 public:
  FillingAllocator() { c10::SetCPUAllocator(this); }

  c10::DataPtr allocate(std::size_t bytes) override {
    c10::DataPtr block = inner_->allocate(bytes);
    if (bytes != 0 && bytes <= static_cast<std::size_t>(serving.most_filled_bytes))
      std::memset(block.get(), serving.fill, bytes);
    return block;
  }
  c10::DeleterFnPtr raw_deleter() const override { return inner_->raw_deleter(); }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  c10::Allocator* inner_ = c10::GetCPUAllocator();
};

void use_allocator(const LfbAllocator* allocator) {
  // Never destroyed: tensors that outlive main() point to it.
  [[maybe_unused]] static const auto* const installed = new FillingAllocator();
  serving = allocator == nullptr ? LfbAllocator{} : *allocator;
  c10::impl::tls_set_dispatch_key_included(kMode, allocator != nullptr);
}

}  // namespace

void add_allocation_hook(LfbTable& table) { table.use_allocator = entry<use_allocator>; }

}  // namespace layoutfuzz::bridge
