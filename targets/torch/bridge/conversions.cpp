#include "targets/torch/bridge/conversions.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>

#include <algorithm>
#include <array>

namespace layoutfuzz::bridge {
namespace {

// As oracles/memory/device.h has them.
static_assert(static_cast<int>(c10::kCPU) == 0 && static_cast<int>(c10::kCUDA) == 1 &&
              static_cast<int>(c10::kXPU) == 12 && static_cast<int>(c10::kPrivateUse1) == 20);

// In the order of generators/case/dtype.h.
constexpr std::array<c10::ScalarType, LFB_DTYPE_COUNT> kScalarTypes{
    at::kFloat,        at::kDouble,        at::kHalf,        at::kBFloat16,      at::kLong,
    at::kInt,          at::kShort,         at::kChar,        at::kByte,          at::kBool,
    at::kComplexFloat, at::kComplexDouble, at::kComplexHalf, at::kFloat8_e4m3fn, at::kFloat8_e5m2};

using TensorPointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
using StoragePointer = c10::intrusive_ptr<c10::StorageImpl>;

}  // namespace

c10::ScalarType to_scalar_type(LfbDType dtype) { return kScalarTypes.at(dtype); }

LfbDType from_scalar_type(c10::ScalarType type) {
  const auto* found = std::find(kScalarTypes.begin(), kScalarTypes.end(), type);
  return found == kScalarTypes.end() ? -1 : static_cast<LfbDType>(found - kScalarTypes.begin());
}

at::Tensor to_torch(LfbTensor* tensor) {
  return at::Tensor(TensorPointer::reclaim_copy(impl_of(tensor)));
}
c10::Storage to_torch(LfbStorage* storage) {
  return {StoragePointer::reclaim_copy(impl_of(storage))};
}

LfbTensor* handle_of(at::Tensor tensor) {
  if (!tensor.defined()) return nullptr;
  return reinterpret_cast<LfbTensor*>(tensor.unsafeReleaseTensorImpl());
}
LfbStorage* handle_of(c10::Storage storage) {
  return reinterpret_cast<LfbStorage*>(storage.unsafeReleaseStorageImpl());
}

void release_tensor(LfbTensor* tensor) { TensorPointer::reclaim(impl_of(tensor)); }
void release_storage(LfbStorage* storage) { StoragePointer::reclaim(impl_of(storage)); }

at::Tensor strided_view(c10::Storage storage, c10::ScalarType type, c10::IntArrayRef sizes,
                        c10::IntArrayRef strides, std::int64_t offset) {
  const c10::DispatchKeySet keys(c10::computeDispatchKey(type, at::kStrided, storage.device()));
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys,
                                                         c10::scalarTypeToTypeMeta(type));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  return tensor;
}

at::Tensor as_backend_tensor(at::Tensor tensor) {
  if (!tensor.device().is_privateuseone()) return tensor;
  at::Tensor own = tensor.is_contiguous()
                       ? at::empty(tensor.sizes(), tensor.options())
                       : at::empty_strided(tensor.sizes(), tensor.strides(), tensor.options());
  own.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides());
  own.storage().set_data_ptr_noswap(std::move(tensor.storage().mutable_data_ptr()));
  own.storage().set_nbytes(tensor.storage().nbytes());
  return own;
}

}  // namespace layoutfuzz::bridge
