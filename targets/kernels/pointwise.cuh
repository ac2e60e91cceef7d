// out[i] = combine(a[i], b[i]) for inputs of any strides and a packed output.
#pragma once

#include "targets/kernels/common.cuh"

namespace bundled {

constexpr int kPointwiseThreads = 256;

template <class T, class Combine>
struct Pointwise {
  const T* a;
  const T* b;  // Null when there is one input.
  T* out;
  std::uint32_t count;
  Indexer indexer;
  Combine combine;
  Fault fault;
  bool vectorised = false;
};

template <class T, class Combine>
__global__ void __launch_bounds__(kPointwiseThreads)
    pointwise_kernel(const Pointwise<T, Combine> job) {
  const std::uint32_t block_start = blockIdx.x * kPointwiseThreads * kLanes<T>;
  const std::uint32_t start = block_start + (job.vectorised ? kLanes<T> : 1) * threadIdx.x;
  if (start >= job.count) return;
  if (job.vectorised && (start + kLanes<T> <= job.count || job.fault == kUnmaskedTail)) {
    const Offsets offsets = job.indexer.at(start);
    Vector<T> a = load_vector<T>(job.a + offsets.first);
    const Vector<T> b = job.b == nullptr ? Vector<T>{} : load_vector<T>(job.b + offsets.second);
#pragma unroll
    for (int lane = 0; lane < kLanes<T>; ++lane)
      a.lanes[lane] = job.combine(a.lanes[lane], b.lanes[lane]);
    store_vector(job.out + start, a);
    return;
  }
  // Without vectors, neighbouring threads take neighbouring elements.
  const std::uint32_t step = job.vectorised ? 1 : kPointwiseThreads;
#pragma unroll 1
  for (std::uint32_t lane = 0, i = start; lane < kLanes<T> && i < job.count; ++lane, i += step) {
    const Offsets offsets = job.indexer.at(i);
    job.out[i] = job.combine(job.a[offsets.first], job.b == nullptr ? T{} : job.b[offsets.second]);
  }
}

template <class T, class Combine>
LfStatus launch_pointwise(LfCall* call, Pointwise<T, Combine> job) {
  const Indexer& indexer = job.indexer;
  const bool unit_steps =
      indexer.strides[0].first == 1 && (job.b == nullptr || indexer.strides[0].second == 1);
  const bool whole_rows = indexer.rank == 1 || indexer.sizes[0] % kLanes<T> == 0;
  bool aligned = is_aligned(job.a) && is_aligned(job.b);
  for (int dim = 1; dim < indexer.rank; ++dim) {
    aligned = aligned && indexer.strides[dim].first % kLanes<T> == 0 &&
              indexer.strides[dim].second % kLanes<T> == 0;
  }
  job.vectorised =
      unit_steps && whole_rows && is_aligned(job.out) && (aligned || job.fault == kMisalignedLoad);
  return launch(call, pointwise_kernel<T, Combine>,
                divide_up(job.count, kPointwiseThreads * kLanes<T>), kPointwiseThreads, job);
}

}  // namespace bundled
