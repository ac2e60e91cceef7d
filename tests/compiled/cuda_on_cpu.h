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
#include <csetjmp>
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

struct uint3 {
  std::uint32_t x;
};
inline uint3 threadIdx, blockIdx;

namespace emulation {

constexpr int kWarp = 32;
enum class State { kRunning, kAtBarrier, kDone };

// makecontext gives a thread its stack. After that it switches by _longjmp, which makes no system
// call.
struct Thread {
  std::jmp_buf resume;
  bool has_started;
  State state;
  std::uint32_t offered;
  char stack[16 << 10];
};

inline std::array<Thread, 256> threads;
inline std::jmp_buf scheduler;
inline std::function<void()> body;

[[gnu::noinline]] inline void yield(State state) {
  threads[threadIdx.x].state = state;
  if (_setjmp(threads[threadIdx.x].resume) == 0) _longjmp(scheduler, 1);
}

inline void serve_blocks() {
  while (true) body(), yield(State::kDone);
}

[[gnu::noinline]] inline void resume(Thread& thread) {
  if (_setjmp(scheduler) != 0) return;
  if (std::exchange(thread.has_started, true)) _longjmp(thread.resume, 1);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {thread.stack, 0, sizeof thread.stack};
  makecontext(&context, serve_blocks, 0);
  setcontext(&context);
}

inline void run_warp(int first) {
  for (bool any = true; std::exchange(any, false);) {
    for (int i = first; i < first + kWarp; ++i) {
      if (threads[i].state != State::kRunning) continue;
      any = true;
      threadIdx.x = i;
      resume(threads[i]);
    }
  }
}

inline void run_block(int count) {
  for (int i = 0; i < count; ++i) threads[i].state = State::kRunning;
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
