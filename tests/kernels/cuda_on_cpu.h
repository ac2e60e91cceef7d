// Enough of CUDA to run the bundled kernels on a CPU, in place of targets/kernels/launch.cuh.
//
// Each thread is a coroutine. A warp runs on until it meets a barrier, which is the worst schedule
// for a kernel that lacks one. A misaligned 16-byte load faults, as it does on a GPU.
#pragma once
#define LAYOUTFUZZ_CUDA_ON_CPU

#include <layoutfuzz/kernel.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

#define __host__
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(...)

using std::min;

struct alignas(16) uint4 {
  uint4() = default;
  uint4(const uint4& other) {
    const volatile auto address = reinterpret_cast<std::uintptr_t>(&other);
    if (address % 16 != 0) std::abort();
    std::memcpy(words, other.words, sizeof words);
  }
  uint4& operator=(const uint4&) = default;
  std::uint32_t words[4];
};

inline struct { std::uint32_t x; } threadIdx, blockIdx;

namespace emulation {

constexpr int kWarp = 32;
enum class State { kRunning, kAtBarrier, kDone };

struct Thread {
  ucontext_t context;
  State state;
  std::uint32_t offered;
  char stack[16 << 10];
};

inline std::array<Thread, 256> threads;
inline ucontext_t scheduler;
inline std::function<void()> body;

inline void yield(State state) {
  threads[threadIdx.x].state = state;
  swapcontext(&threads[threadIdx.x].context, &scheduler);
}

inline void run_warp(int first) {
  for (bool any = true; std::exchange(any, false);) {
    for (threadIdx.x = first; threadIdx.x < first + kWarp; ++threadIdx.x) {
      if (threads[threadIdx.x].state != State::kRunning) continue;
      any = true;
      swapcontext(&scheduler, &threads[threadIdx.x].context);
    }
  }
}

inline void run_block(int count) {
  for (int i = 0; i < count; ++i) {
    Thread& thread = threads[i];
    thread.state = State::kRunning;
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
    makecontext(
        &thread.context, [] { body(), yield(State::kDone); }, 0);
  }
  for (bool any = true; std::exchange(any, false);) {
    for (int first = 0; first < count; first += kWarp) run_warp(first);
    for (int i = 0; i < count; ++i) {
      if (threads[i].state != State::kAtBarrier) continue;
      threads[i].state = State::kRunning;
      any = true;
    }
  }
}

}  // namespace emulation

inline float __uint_as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
inline std::uint32_t __float_as_uint(float value) { return std::bit_cast<std::uint32_t>(value); }
inline void __syncthreads() { emulation::yield(emulation::State::kAtBarrier); }

template <class T>
T __shfl_xor_sync(unsigned, T value, int lanes) {
  using namespace emulation;
  threads[threadIdx.x].offered = std::bit_cast<std::uint32_t>(value);
  yield(State::kRunning);
  value = std::bit_cast<T>(threads[threadIdx.x ^ lanes].offered);
  yield(State::kRunning);
  return value;
}

namespace bundled {

constexpr DLDeviceType kDeviceType = kDLCPU;

template <class Arguments>
LfStatus launch(LfCall*, void (*kernel)(Arguments), std::int64_t blocks, int threads,
                const Arguments& arguments) {
  emulation::body = [&] { kernel(arguments); };
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) emulation::run_block(threads);
  return LF_OK;
}

}  // namespace bundled
