#include "targets/library/instrumentation.h"

#include <dlfcn.h>

#include <cstdlib>

#include "targets/torch/tensor_ops.h"

namespace layoutfuzz {
namespace {

using Marker = void (*)(const volatile void*, std::size_t);

Marker marker_named(const char* name) {
  return reinterpret_cast<Marker>(dlsym(RTLD_DEFAULT, name));
}

class SanitizedKernel final : public Kernel {
 public:
  explicit SanitizedKernel(std::unique_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

  Ending call(const Call& call, const Tensors& tensors, Device device, Tensors& returned) override {
    if (!device.is_cpu()) return kernel_->call(call, tensors, device, returned);
    std::vector<std::pair<const std::byte*, std::size_t>> spans;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Storage& storage = call.storages[call.tensors[i].storage];
      if (storage.bytes == 0 || storage.is_sparse()) continue;
      spans.emplace_back(storage_start(tensors[i]) - storage.margin_before,
                         storage.margin_before + storage.bytes + storage.margin_after);
    }
    for (const auto& [start, bytes] : spans) poison_(start, bytes);
    for (std::size_t i = 0; i < tensors.size(); ++i)
      allow(call.tensors[i], storage_start(tensors[i]));
    Ending ending = kernel_->call(call, tensors, device, returned);
    for (const auto& [start, bytes] : spans) unpoison_(start, bytes);
    return ending;
  }

 private:
  // AddressSanitizer rounds the start of each run down to 8 bytes, so it errs towards allowing.
  void allow(const Tensor& tensor, const std::byte* storage) const {
    const Layout& layout = tensor.layout;
    const std::int64_t bytes = element_bytes(tensor.dtype);
    const std::int64_t count = layout.numel();
    const std::int64_t run = layout.is_contiguous()       ? count
                             : layout.strides.back() == 1 ? layout.sizes.back()
                                                          : 1;
    for (std::int64_t i = 0; i < count; i += run)
      unpoison_(storage + layout.address_of(i) * bytes, run * bytes);
  }

  std::unique_ptr<Kernel> kernel_;
  Marker poison_ = marker_named("__asan_poison_memory_region");
  Marker unpoison_ = marker_named("__asan_unpoison_memory_region");
};

}  // namespace

void* load_libfuzzer() {
  const char* path = std::getenv("LAYOUTFUZZ_LIBFUZZER");
  return path == nullptr ? nullptr : dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

std::unique_ptr<Kernel> with_poisoned_gaps(std::unique_ptr<Kernel> kernel) {
  if (marker_named("__asan_poison_memory_region") == nullptr) return kernel;
  return std::make_unique<SanitizedKernel>(std::move(kernel));
}

}  // namespace layoutfuzz
