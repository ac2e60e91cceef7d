// Storages over the harness's own memory, views of them, and questions about a tensor.
#include <ATen/EmptyTensor.h>

#include "targets/torch/bridge/conversions.h"

namespace layoutfuzz::bridge {
namespace {

void borrow_storage(void* owner, void (*release)(void*), void* address, std::int64_t bytes,
                    LfbDevice device, LfbStorage** storage) {
  const c10::Device place = to_torch(device);
  c10::DataPtr pointer(address, owner, release, place);
  *storage = handle_of(c10::Storage(c10::make_storage_impl(
      {}, bytes, std::move(pointer), c10::GetAllocator(place.type()), true, place)));
}

at::Tensor view_of(LfbStorage* storage, LfbDType dtype, const LfbLayout& layout) {
  return strided_view(to_torch(storage), to_scalar_type(dtype), sizes_of(layout),
                      strides_of(layout), layout.offset);
}

void as_allocated(LfbStorage* storage, LfbDType dtype, LfbLayout layout, LfbStorage** own) {
  *own = handle_of(as_backend_tensor(view_of(storage, dtype, layout)).storage());
}

void storage_of(LfbTensor* tensor, LfbStorage** storage) {
  *storage = handle_of(impl_of(tensor)->storage());
}

void memory_of(LfbStorage* storage, const void** address, std::size_t* bytes) {
  *bytes = impl_of(storage)->nbytes();
  *address = *bytes == 0 ? nullptr : impl_of(storage)->data();
}

void make_view(LfbStorage* storage, LfbDType dtype, LfbLayout layout, bool conj, bool neg,
               LfbTensor** made) {
  at::Tensor view = view_of(storage, dtype, layout);
  if (conj) view._set_conj(true);
  if (neg) view._set_neg(true);
  *made = handle_of(std::move(view));
}

void layout_of(LfbTensor* tensor, LfbLayout* layout) {
  const c10::TensorImpl& impl = *impl_of(tensor);
  const c10::IntArrayRef sizes = impl.sizes();
  *layout = {sizes.data(), impl.strides().data(), sizes.size(), impl.storage_offset()};
}

void data_of(LfbTensor* tensor, const void** address) { *address = impl_of(tensor)->data(); }

LfbDType dtype_of(const c10::TensorImpl& impl) {
  return from_scalar_type(c10::typeMetaToScalarType(impl.dtype()));
}

const char* obstacle_in(LfbTensor* tensor, std::int64_t most_dims) {
  const c10::TensorImpl& impl = *impl_of(tensor);
  if (impl.is_nested()) return "a nested tensor";
  if (dtype_of(impl) < 0 || impl.layout() != at::kStrided || impl.dim() > most_dims)
    return kept("a " + to_torch(tensor).toString() + " of rank " + std::to_string(impl.dim()));
  if (impl.numel() == 0 || impl._is_zerotensor()) return "";
  if (impl.is_meta() || !impl.has_storage() || impl.storage().data() == nullptr)
    return "a tensor without memory";
  const auto reach = at::detail::computeStorageNbytes(impl.sizes(), impl.strides(), impl.itemsize(),
                                                      impl.storage_offset());
  return reach > impl.storage().nbytes() ? "a view that reaches outside its storage" : "";
}

void why_unreadable(LfbTensor* tensor, std::int64_t most_dims, const char** reason) {
  *reason = obstacle_in(tensor, most_dims);
}

void inspect(LfbTensor* tensor, LfbTensorInfo* info) {
  const c10::TensorImpl& impl = *impl_of(tensor);
  info->dtype = dtype_of(impl);
  layout_of(tensor, &info->layout);
  info->numel = impl.numel();
  info->is_zero = impl._is_zerotensor();
  const bool has_memory = info->numel != 0 && !info->is_zero;
  info->storage_bytes = has_memory ? static_cast<std::int64_t>(impl.storage().nbytes()) : 0;
  info->is_on_cpu = impl.is_cpu();
  info->conj = impl.is_conj();
  info->neg = impl.is_neg();
}

void logical_bytes(LfbTensor* tensor, std::int64_t* bytes) {
  *bytes = static_cast<std::int64_t>(to_torch(tensor).nbytes());
}

}  // namespace

void add_tensors(LfbTable& table) {
  table.retain_tensor = [](LfbTensor* tensor) { handle_of(to_torch(tensor)); };
  table.release_tensor = release_tensor;
  table.release_storage = release_storage;
  table.borrow_storage = entry<borrow_storage>;
  table.as_allocated = entry<as_allocated>;
  table.storage_of = entry<storage_of>;
  table.memory_of = entry<memory_of>;
  table.make_view = entry<make_view>;
  table.layout_of = entry<layout_of>;
  table.data_of = entry<data_of>;
  table.why_unreadable = entry<why_unreadable>;
  table.inspect = entry<inspect>;
  table.logical_bytes = entry<logical_bytes>;
}

}  // namespace layoutfuzz::bridge
