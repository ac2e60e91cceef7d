#include "targets/torch/torch_framework.h"

#include "targets/torch/torch_table.h"

namespace layoutfuzz {
namespace {

LayoutView from_bridge(const LfbLayout& layout) {
  return {{layout.sizes, layout.rank}, {layout.strides, layout.rank}, layout.offset};
}

const char* allocate_for_torch(void* allocator, LfbDevice device, std::int64_t bytes,
                               LfbStorage** storage) noexcept {
  try {
    *storage = static_cast<Allocator*>(allocator)
                   ->allocate(layoutfuzz::from_bridge(device), bytes)
                   .release();
    return nullptr;
  } catch (const std::exception& error) {
    thread_local std::string message;
    message = error.what();
    return message.c_str();
  }
}

class TorchFramework final : public Framework {
 public:
  StorageHandle borrow_storage(std::shared_ptr<void> owner, std::byte* address, std::int64_t bytes,
                               Device device) override {
    const auto release = [](void* held) { delete static_cast<std::shared_ptr<void>*>(held); };
    return owned(ask_torch<LfbStorage*>(&LfbTable::borrow_storage,
                                        new std::shared_ptr<void>(std::move(owner)), release,
                                        address, bytes, to_bridge(device)));
  }

  StorageHandle as_allocated(StorageHandle storage, DType dtype, const Dims& sizes) override {
    const Layout packed = Layout::packed(sizes);
    return owned(ask_torch<LfbStorage*>(&LfbTable::as_allocated, storage.get(), to_bridge(dtype),
                                        to_bridge(packed)));
  }

  StorageHandle filled_storage(Device device, std::int64_t bytes, std::uint8_t fill) override {
    return owned(ask_torch<LfbStorage*>(&LfbTable::filled_storage, to_bridge(device), bytes, fill));
  }

  std::span<const std::byte> memory_of(const StorageHandle& storage) override {
    const void* address = nullptr;
    const auto bytes = ask_torch<std::size_t>(&LfbTable::memory_of, storage.get(), &address);
    return {static_cast<const std::byte*>(address), bytes};
  }

  TensorHandle make_view(const StorageHandle& storage, const Tensor& tensor) override {
    return owned(ask_torch<LfbTensor*>(&LfbTable::make_view, storage.get(), to_bridge(tensor.dtype),
                                       to_bridge(tensor.layout), tensor.conj, tensor.neg));
  }

  LayoutView layout_of(const TensorHandle& tensor) override {
    return from_bridge(ask_torch<LfbLayout>(&LfbTable::layout_of, tensor.get()));
  }

  const std::byte* data_of(const TensorHandle& tensor) override {
    return static_cast<const std::byte*>(ask_torch<const void*>(&LfbTable::data_of, tensor.get()));
  }

  std::string why_unreadable(const TensorHandle& tensor) override {
    return ask_torch<const char*>(&LfbTable::why_unreadable, tensor.get(), kMaxRank);
  }

  TensorInfo inspect(const TensorHandle& tensor) override {
    const auto info = ask_torch<LfbTensorInfo>(&LfbTable::inspect, tensor.get());
    return {.dtype = static_cast<DType>(info.dtype),
            .layout = from_bridge(info.layout),
            .numel = info.numel,
            .storage_bytes = info.storage_bytes,
            .is_on_cpu = info.is_on_cpu,
            .is_zero = info.is_zero,
            .conj = info.conj,
            .neg = info.neg};
  }

  TensorHandle copy_to_cpu(const TensorHandle& tensor) override {
    return owned(ask_torch<LfbTensor*>(&LfbTable::copy_to_cpu, tensor.get()));
  }

  TensorHandle make_buffer(Device device, std::int64_t bytes) override {
    return owned(ask_torch<LfbTensor*>(&LfbTable::make_buffer, to_bridge(device), bytes));
  }

  void upload(const TensorHandle& buffer, std::int64_t position,
              std::span<std::byte> from) override {
    throw_if(torch_table().upload(buffer.get(), position, from.data(), std::ssize(from)));
  }

  void download(const TensorHandle& buffer, std::int64_t position,
                std::span<std::byte> to) override {
    throw_if(torch_table().download(buffer.get(), position, to.data(), std::ssize(to)));
  }

  void use_allocator(Allocator* allocator) override {
    if (allocator == nullptr) return throw_if(torch_table().use_allocator(nullptr));
    const LfbAllocator hook{allocator, allocate_for_torch, allocator->fill(), kMaxFilledBytes};
    throw_if(torch_table().use_allocator(&hook));
  }

  bool is_on_side_stream(Device device) override {
    return ask_torch<bool>(&LfbTable::is_on_side_stream, to_bridge(device));
  }
};

}  // namespace

Framework& torch_framework() {
  static TorchFramework framework;
  return framework;
}

}  // namespace layoutfuzz
