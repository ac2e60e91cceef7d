// aten::add.Tensor: self + alpha * other, with broadcasting.
#include <algorithm>

#include "targets/kernels/pointwise.cuh"

namespace bundled {
namespace {

struct AddScaled {
  template <class T>
  __device__ T operator()(T self, T other) const {
    return from_float<T>(to_float(self) + alpha * to_float(other));
  }
  float alpha;
};

// Broadcasting lines dims up from the last.
std::int64_t size_from_end(const DLTensor* tensor, int back) {
  return back <= tensor->ndim ? tensor->shape[tensor->ndim - back] : 1;
}

std::int64_t stride_from_end(const DLTensor* tensor, int back, Fault fault) {
  return size_from_end(tensor, back) == 1 ? 0 : stride_of(tensor, tensor->ndim - back, fault);
}

}  // namespace

LfStatus add(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  const DLTensor* other = call->args[1].tensor;
  if (other == nullptr || other->dtype.code != self->dtype.code ||
      other->dtype.bits != self->dtype.bits)
    return lf_decline(call, "the dtypes differ");
  if (other->ndim > kMaxDims) return lf_decline(call, "more than 8 dims");
  return with_element_type(call, self, [&]<class T>(T) {
    const Fault fault = fault_of(call);
    const int rank = std::max(self->ndim, other->ndim);
    std::int64_t shape[kMaxDims];
    Indexer indexer;
    for (int back = 1; back <= rank; ++back) {
      const std::int64_t size = size_from_end(self, back);
      shape[rank - back] = size == 1 ? size_from_end(other, back) : size;
      indexer.add_dim(shape[rank - back],
                      {stride_from_end(self, back, fault), stride_from_end(other, back, fault)});
    }
    const DLTensor* out = lf_result(call, self->dtype, rank, shape, nullptr);
    if (out == nullptr) return LF_FAILED;
    if (lf_numel(out) > INT32_MAX) return lf_decline(call, "more than 2^31 elements");
    return launch_pointwise<T, AddScaled>(call, {static_cast<const T*>(self->data),
                                                 static_cast<const T*>(other->data),
                                                 static_cast<T*>(out->data),
                                                 static_cast<std::uint32_t>(lf_numel(out)),
                                                 indexer,
                                                 {static_cast<float>(call->args[2].real)},
                                                 fault});
  });
}

}  // namespace bundled
