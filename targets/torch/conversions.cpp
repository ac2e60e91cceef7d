#include "targets/torch/conversions.h"

#include <algorithm>
#include <array>

namespace layoutfuzz {
namespace {

static_assert(static_cast<c10::DeviceType>(Device::Type::kCpu) == c10::kCPU &&
              static_cast<c10::DeviceType>(Device::Type::kCuda) == c10::kCUDA &&
              static_cast<c10::DeviceType>(Device::Type::kXpu) == c10::kXPU &&
              static_cast<c10::DeviceType>(Device::Type::kVendor) == c10::kPrivateUse1);

// In the order of DType.
constexpr std::array<c10::ScalarType, kDTypeCount> kScalarTypes{
    at::kFloat,        at::kDouble,        at::kHalf,        at::kBFloat16,      at::kLong,
    at::kInt,          at::kShort,         at::kChar,        at::kByte,          at::kBool,
    at::kComplexFloat, at::kComplexDouble, at::kComplexHalf, at::kFloat8_e4m3fn, at::kFloat8_e5m2};

using TensorPointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
using StoragePointer = c10::intrusive_ptr<c10::StorageImpl>;

void release_tensor(TensorObject* tensor) {
  TensorPointer::reclaim(reinterpret_cast<c10::TensorImpl*>(tensor));
}
void release_storage(StorageObject* storage) {
  StoragePointer::reclaim(reinterpret_cast<c10::StorageImpl*>(storage));
}

}  // namespace

c10::ScalarType to_scalar_type(DType dtype) {
  return kScalarTypes[static_cast<std::size_t>(dtype)];
}

std::optional<DType> from_scalar_type(c10::ScalarType type) {
  const auto* found = std::ranges::find(kScalarTypes, type);
  if (found == kScalarTypes.end()) return std::nullopt;
  return static_cast<DType>(found - kScalarTypes.begin());
}

at::Tensor to_torch(const TensorHandle& tensor) {
  return at::Tensor(TensorPointer::reclaim_copy(impl_of(tensor)));
}
c10::Storage to_torch(const StorageHandle& storage) {
  return {StoragePointer::reclaim_copy(impl_of(storage))};
}

TensorHandle handle_of(at::Tensor tensor) {
  if (!tensor.defined()) return nullptr;
  return {reinterpret_cast<TensorObject*>(tensor.unsafeReleaseTensorImpl()), {release_tensor}};
}

StorageHandle handle_of(c10::Storage storage) {
  return {reinterpret_cast<StorageObject*>(storage.unsafeReleaseStorageImpl()), {release_storage}};
}

at::Tensor strided_view(c10::Storage storage, c10::ScalarType type, c10::IntArrayRef sizes,
                        c10::IntArrayRef strides, std::int64_t offset) {
  const c10::DispatchKeySet keys(c10::computeDispatchKey(type, at::kStrided, storage.device()));
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys,
                                                         c10::scalarTypeToTypeMeta(type));
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  return tensor;
}

}  // namespace layoutfuzz
