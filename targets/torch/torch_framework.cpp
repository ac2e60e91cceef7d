#include "targets/torch/torch_framework.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "targets/torch/allocation_hook.h"
#include "targets/torch/conversions.h"

namespace layoutfuzz {
namespace {

at::Tensor as_tensor(std::span<std::byte> bytes) {
  return at::from_blob(bytes.data(), {std::ssize(bytes)}, at::kByte);
}

at::Tensor empty_bytes(Device device, std::int64_t bytes) {
  return at::empty({bytes}, at::TensorOptions(at::kByte).device(to_torch(device)));
}

class TorchFramework final : public Framework {
 public:
  StorageHandle borrow_storage(std::shared_ptr<void> owner, std::byte* address, std::int64_t bytes,
                               Device device) override {
    const c10::Device place = to_torch(device);
    const auto release = [](void* held) { delete static_cast<std::shared_ptr<void>*>(held); };
    c10::DataPtr pointer(address, new std::shared_ptr<void>(std::move(owner)), release, place);
    return handle_of(c10::Storage(c10::make_storage_impl(
        {}, bytes, std::move(pointer), c10::GetAllocator(place.type()), true, place)));
  }

  StorageHandle filled_storage(Device device, std::int64_t bytes, std::uint8_t fill) override {
    const at::Tensor block = empty_bytes(device, bytes).fill_(fill);
    if (!device.is_cpu()) block.narrow(0, 0, 1).cpu();  // Waits: any stream may use it next.
    return handle_of(block.storage());
  }

  std::span<const std::byte> memory_of(const StorageHandle& storage) override {
    const c10::StorageImpl& impl = *impl_of(storage);
    if (impl.nbytes() == 0) return {};
    return {static_cast<const std::byte*>(impl.data()), impl.nbytes()};
  }

  TensorHandle make_view(const StorageHandle& storage, const Tensor& tensor) override {
    at::Tensor view =
        strided_view(to_torch(storage), to_scalar_type(tensor.dtype), tensor.layout.sizes,
                     tensor.layout.strides, tensor.layout.offset);
    if (tensor.conj) view._set_conj(true);
    if (tensor.neg) view._set_neg(true);
    return handle_of(std::move(view));
  }

  LayoutView layout_of(const TensorHandle& tensor) override {
    const c10::TensorImpl& impl = *impl_of(tensor);
    const c10::IntArrayRef sizes = impl.sizes();
    const c10::IntArrayRef strides = impl.strides();
    return {{sizes.data(), sizes.size()}, {strides.data(), strides.size()}, impl.storage_offset()};
  }

  const std::byte* data_of(const TensorHandle& tensor) override {
    return static_cast<const std::byte*>(impl_of(tensor)->data());
  }

  std::string why_unreadable(const TensorHandle& tensor) override {
    const c10::TensorImpl& impl = *impl_of(tensor);
    if (impl.is_nested()) return "a nested tensor";
    if (!from_scalar_type(c10::typeMetaToScalarType(impl.dtype())) ||
        impl.layout() != at::kStrided || impl.dim() > kMaxRank)
      return "a " + to_torch(tensor).toString() + " of rank " + std::to_string(impl.dim());
    if (impl.numel() == 0 || impl._is_zerotensor()) return "";
    if (impl.is_meta() || !impl.has_storage() || impl.storage().data() == nullptr)
      return "a tensor without memory";
    const auto reach = at::detail::computeStorageNbytes(impl.sizes(), impl.strides(),
                                                        impl.itemsize(), impl.storage_offset());
    return reach > impl.storage().nbytes() ? "a view that reaches outside its storage" : "";
  }

  TensorInfo inspect(const TensorHandle& tensor) override {
    const c10::TensorImpl& impl = *impl_of(tensor);
    const bool has_memory = impl.numel() != 0 && !impl._is_zerotensor();
    return {.dtype = *from_scalar_type(c10::typeMetaToScalarType(impl.dtype())),
            .layout = layout_of(tensor),
            .numel = impl.numel(),
            .storage_bytes = has_memory ? static_cast<std::int64_t>(impl.storage().nbytes()) : 0,
            .is_on_cpu = impl.is_cpu(),
            .is_zero = impl._is_zerotensor(),
            .conj = impl.is_conj(),
            .neg = impl.is_neg()};
  }

  TensorHandle copy_to_cpu(const TensorHandle& tensor) override {
    const at::Tensor source = to_torch(tensor);
    return handle_of(source._is_zerotensor() ? source.clone().cpu() : source.cpu());
  }

  TensorHandle make_buffer(Device device, std::int64_t bytes) override {
    return handle_of(empty_bytes(device, bytes));
  }

  void upload(const TensorHandle& buffer, std::int64_t position,
              std::span<std::byte> from) override {
    to_torch(buffer).narrow(0, position, std::ssize(from)).copy_(as_tensor(from));
  }

  void download(const TensorHandle& buffer, std::int64_t position,
                std::span<std::byte> to) override {
    as_tensor(to).copy_(to_torch(buffer).narrow(0, position, std::ssize(to)));
  }

  void use_allocator(Allocator* allocator) override { hook_allocations(allocator); }

  bool is_on_side_stream(Device device) override {
    const c10::Device place = to_torch(device);
    const c10::impl::VirtualGuardImpl backend(place.type());
    return backend.getStream(place) != backend.getDefaultStream(place);
  }

  std::string message_of(const std::exception& error) override {
    const auto* own = dynamic_cast<const c10::Error*>(&error);
    return own != nullptr ? own->what_without_backtrace() : error.what();
  }
};

}  // namespace

Framework& torch_framework() {
  static TorchFramework framework;
  return framework;
}

}  // namespace layoutfuzz
