// What the bundled kernels share: element types, 16-byte accesses, indexing and the planted faults.
#pragma once

#include <layoutfuzz/kernel.h>

#include <cstdint>
#include <cstring>

#ifndef LAYOUTFUZZ_CUDA_ON_CPU
#include "targets/kernels/launch.cuh"
#endif

namespace bundled {

// A kernel's context says which one it has, so that every form runs the same compiled code.
enum Fault : std::uint8_t {
  kNoFault,
  kUnmaskedTail,    // The last vector of a row is taken to be whole.
  kIgnoredStride,   // The last dim is taken to step by one.
  kMisalignedLoad,  // Inputs are taken to be aligned for 16-byte loads.
  kMissingBarrier,  // Shared memory is read without waiting for the other warps.
  kViewForCopy,     // The result keeps the input's memory order, although a copy was asked for.
};

inline Fault fault_of(const LfCall* call) { return static_cast<Fault>(call->context); }

LfStatus add(LfCall* call);
LfStatus argmin(LfCall* call);
LfStatus softmax(LfCall* call);
LfStatus relu_permute(LfCall* call);
LfStatus relu_permute_reference(LfCall* call);

struct BFloat16 {
  std::uint16_t bits;
};

__device__ inline float to_float(float value) { return value; }
__device__ inline float to_float(BFloat16 value) {
  return __uint_as_float(std::uint32_t{value.bits} << 16);
}

template <class T>
__device__ T from_float(float value) {
  if constexpr (sizeof(T) == sizeof(float)) {
    return value;
  } else {
    const std::uint32_t bits = __float_as_uint(value);
    const std::uint32_t nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    return {static_cast<std::uint16_t>(value != value ? 0x7FC0 : nearest_even)};
  }
}

template <class T>
constexpr int kLanes = 16 / sizeof(T);

template <class T>
struct alignas(16) Vector {
  T lanes[kLanes<T>];
};

// Through uint4, which the compiler never splits into narrower accesses.
template <class T>
__device__ Vector<T> load_vector(const void* address) {
  const uint4 bits = *static_cast<const uint4*>(address);
  Vector<T> vector;
  memcpy(&vector, &bits, sizeof bits);
  return vector;
}

template <class T>
__device__ void store_vector(void* address, const Vector<T>& vector) {
  uint4 bits;
  memcpy(&bits, &vector, sizeof bits);
  *static_cast<uint4*>(address) = bits;
}

__host__ __device__ inline bool is_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
}

__host__ __device__ constexpr std::int64_t divide_up(std::int64_t count, std::int64_t piece) {
  return (count + piece - 1) / piece;
}

constexpr int kMaxDims = 8;

struct Offsets {
  std::int64_t first = 0;
  std::int64_t second = 0;
};

// Maps a row-major position to its offsets in two operands.
struct Indexer {
  // Dims come innermost first. One that continues the last is merged with it.
  void add_dim(std::int64_t size, Offsets stride) {
    if (size == 1) return;
    const int last = rank - 1;
    if (rank > 0 && stride.first == strides[last].first * sizes[last] &&
        stride.second == strides[last].second * sizes[last]) {
      sizes[last] *= size;
    } else {
      sizes[rank] = size;
      strides[rank++] = stride;
    }
  }

  __device__ Offsets at(std::uint32_t position) const {
    Offsets offsets;
#pragma unroll
    for (int dim = 0; dim < kMaxDims; ++dim) {
      if (dim >= rank) break;
      const std::uint32_t outer = dim + 1 == rank ? 0 : position / sizes[dim];
      const std::uint32_t index = position - outer * sizes[dim];
      offsets.first += index * strides[dim].first;
      offsets.second += index * strides[dim].second;
      position = outer;
    }
    return offsets;
  }

  int rank = 0;
  std::uint32_t sizes[kMaxDims] = {};
  Offsets strides[kMaxDims];
};

inline std::int64_t stride_of(const DLTensor* tensor, int dim, Fault fault) {
  return fault == kIgnoredStride && dim == tensor->ndim - 1 ? 1 : tensor->strides[dim];
}

// Calls `run` with a value of the tensor's element type, or declines the tensor.
template <class Run>
LfStatus with_element_type(LfCall* call, const DLTensor* tensor, Run run) {
  if (call->device.device_type != kDeviceType) return lf_decline(call, "needs --device cuda");
  if (tensor->ndim > kMaxDims) return lf_decline(call, "more than 8 dims");
  if (lf_numel(tensor) > INT32_MAX) return lf_decline(call, "more than 2^31 elements");
  if (lf_is_dtype(tensor, kDLFloat, 32)) return run(float{});
  if (lf_is_dtype(tensor, kDLBfloat, 16)) return run(BFloat16{});
  return lf_decline(call, "only float32 and bfloat16");
}

}  // namespace bundled
