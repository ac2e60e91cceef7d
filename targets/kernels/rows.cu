// aten::argmin and aten::_softmax. One block reduces one row, which may lie along any dim.
#include <cmath>

#include "targets/kernels/common.cuh"

namespace bundled {
namespace {

constexpr int kThreads = 256;
constexpr int kWarp = 32;

// In both indexers the first operand is the input, and the second a packed tensor of its shape.
struct Rows {
  const void* in;
  void* out;
  Fault fault;
  Indexer starts;
  Indexer along;
  std::uint32_t count = 1;
  std::uint32_t length = 1;
};

bool is_reduced(const DLTensor* self, const LfValue& dim, int index) {
  return dim.kind == LF_NONE || dim.integer == index || dim.integer + self->ndim == index;
}

Rows rows_of(const LfCall* call, const DLTensor* out) {
  const DLTensor* self = call->args[0].tensor;
  Rows rows{self->data, out->data, fault_of(call)};
  std::int64_t packed = 1;
  for (int dim = self->ndim - 1; dim >= 0; packed *= self->shape[dim--]) {
    const bool reduced = is_reduced(self, call->args[1], dim);
    (reduced ? rows.along : rows.starts)
        .add_dim(self->shape[dim], {stride_of(self, dim, rows.fault), packed});
    (reduced ? rows.length : rows.count) *= self->shape[dim];
  }
  if (packed == 0) rows.count = 0;
  return rows;
}

// Shares the block's row among its threads, and calls visit(index, value) for each element.
template <class T, class Visit>
__device__ void for_each_element(const Rows& rows, const T* row, Visit visit) {
  const bool vectorised = rows.along.rank == 1 && rows.along.strides[0].first == 1 &&
                          (is_aligned(row) || rows.fault == kMisalignedLoad);
  const std::uint32_t vectors = !vectorised                   ? 0
                                : rows.fault == kUnmaskedTail ? divide_up(rows.length, kLanes<T>)
                                                              : rows.length / kLanes<T>;
  for (std::uint32_t i = threadIdx.x; i < vectors; i += kThreads) {
    const Vector<T> vector = load_vector<T>(row + i * kLanes<T>);
#pragma unroll
    for (int lane = 0; lane < kLanes<T>; ++lane)
      visit(i * kLanes<T> + lane, to_float(vector.lanes[lane]));
  }
#pragma unroll 1
  for (std::uint32_t i = vectors * kLanes<T> + threadIdx.x; i < rows.length; i += kThreads)
    visit(i, to_float(row[rows.along.at(i).first]));
}

struct Element {
  float value;
  std::uint32_t index;
};

__device__ float exchange(float value, int lanes) { return __shfl_xor_sync(~0U, value, lanes); }
__device__ Element exchange(Element element, int lanes) {
  return {exchange(element.value, lanes), __shfl_xor_sync(~0U, element.index, lanes)};
}

// Every thread gets the result. Each call site has shared memory of its own, and runs once.
template <class Value, class Combine>
__device__ Value reduce_block(Value value, Fault fault, Combine combine) {
  __shared__ Value partial[kThreads / kWarp];
  for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) value = combine(value, exchange(value, lanes));
  if (threadIdx.x % kWarp == 0) partial[threadIdx.x / kWarp] = value;
  if (fault != kMissingBarrier) __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < kThreads / kWarp; ++warp) value = combine(value, partial[warp]);
  return value;
}

// As in PyTorch, NaN is the least of all, and the first of equal elements wins.
__device__ Element lesser(Element a, Element b) {
  const bool a_is_nan = a.value != a.value;
  const bool equal = a.value == b.value || (a_is_nan && b.value != b.value);
  return (equal ? a.index < b.index : a_is_nan || a.value < b.value) ? a : b;
}

template <class T>
__global__ void __launch_bounds__(kThreads) argmin_kernel(const Rows rows) {
  const T* row = static_cast<const T*>(rows.in) + rows.starts.at(blockIdx.x).first;
  Element least{INFINITY, UINT32_MAX};
  for_each_element(rows, row, [&](std::uint32_t i, float value) {
    least = lesser(least, {value, i});
  });
  least = reduce_block(least, rows.fault, [](Element a, Element b) { return lesser(a, b); });
  if (threadIdx.x == 0) static_cast<std::int64_t*>(rows.out)[blockIdx.x] = least.index;
}

template <class T>
__global__ void __launch_bounds__(kThreads) softmax_kernel(const Rows rows) {
  const Offsets start = rows.starts.at(blockIdx.x);
  const T* row = static_cast<const T*>(rows.in) + start.first;
  T* out = static_cast<T*>(rows.out) + start.second;
  float peak = -INFINITY;
  for_each_element(rows, row, [&](std::uint32_t, float value) { peak = fmaxf(peak, value); });
  peak = reduce_block(peak, rows.fault, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for_each_element(rows, row, [&](std::uint32_t, float value) { sum += expf(value - peak); });
  sum = reduce_block(sum, rows.fault, [](float a, float b) { return a + b; });
  for_each_element(rows, row, [&](std::uint32_t i, float value) {
    out[i * rows.along.strides[0].second] = from_float<T>(expf(value - peak) / sum);
  });
}

}  // namespace

LfStatus argmin(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  return with_element_type(call, self, [&]<class T>(T) {
    const bool keepdim = call->args[2].integer != 0;
    std::int64_t shape[kMaxDims];
    int rank = 0;
    for (int dim = 0; dim < self->ndim; ++dim) {
      const bool reduced = is_reduced(self, call->args[1], dim);
      if (!reduced || keepdim) shape[rank++] = reduced ? 1 : self->shape[dim];
    }
    const DLTensor* out = lf_result(call, {kDLInt, 64, 1}, rank, shape, nullptr);
    if (out == nullptr) return LF_FAILED;
    const Rows rows = rows_of(call, out);
    return launch(call, argmin_kernel<T>, rows.count, kThreads, rows);
  });
}

LfStatus softmax(LfCall* call) {
  const DLTensor* self = call->args[0].tensor;
  if (call->args[2].integer != 0) return lf_decline(call, "half_to_float");
  return with_element_type(call, self, [&]<class T>(T) {
    const DLTensor* out = lf_result(call, self->dtype, self->ndim, self->shape, nullptr);
    if (out == nullptr) return LF_FAILED;
    const Rows rows = rows_of(call, out);
    return launch(call, softmax_kernel<T>, rows.count, kThreads, rows);
  });
}

}  // namespace bundled
