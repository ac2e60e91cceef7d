// Times both paths of the bundled transpose in several tilings, as shares of a copy's bandwidth.
//
//   nvcc -std=c++20 -O3 -arch=native -I. -Ibuild/include tools/benchmarks/transpose_tilings.cu
#include <algorithm>
#include <cstdio>
#include <vector>

#include "targets/kernels/transpose.cuh"

using namespace bundled;

namespace {

constexpr std::int64_t kSize = 8192;
constexpr std::int64_t kCount = kSize * kSize;
constexpr int kRepeats = 21;

struct AddThenRelu {
  __device__ float operator()(float a, float b) const { return a + b > 0 ? a + b : 0; }
};

__global__ void fill(float* values) {
  const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = static_cast<int>(i * 2654435761U) * 1e-9F;
}

// Each matrix is five times the L2, so calls in a row do not help each other.
template <class Work>
float median_milliseconds(Work work) {
  std::vector<cudaEvent_t> events(kRepeats + 1);
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  for (const cudaEvent_t event : events) {
    work();
    cudaEventRecord(event);
  }
  cudaDeviceSynchronize();
  std::vector<float> times(kRepeats);
  for (int i = 0; i < kRepeats; ++i) cudaEventElapsedTime(&times[i], events[i], events[i + 1]);
  std::ranges::sort(times);
  return times[kRepeats / 2];
}

template <Tiling kTiling>
void report(float* memory, float copy_time) {
  LfCall call{};
  call.set_message = [](LfCall*, const char* text) { std::puts(text); };
  const auto share = [&](int inputs) {
    const Transpose<float, AddThenRelu> job{{memory, 0, kSize, 1},
                                            {inputs == 2 ? memory + kCount : nullptr, 0, kSize, 1},
                                            {memory + 2 * kCount, 0, kSize, 1},
                                            kSize,
                                            kSize};
    return 50 * (inputs + 1) * copy_time / median_milliseconds([&] {
             launch_transpose<float, AddThenRelu, kTiling>(&call, 1, job);
           });
  };
  std::printf("%2d patches, band %3u: one input %5.1f%%, two inputs %5.1f%%\n", kTiling.patches,
              kTiling.band, share(1), share(2));
}

template <int kPatches, std::uint32_t... kBands>
void report_bands(float* memory, float copy_time) {
  (report<Tiling{kPatches, kBands}>(memory, copy_time), ...);
}

}  // namespace

int main() {
  float* memory = nullptr;
  if (cudaMalloc(&memory, 3 * kCount * sizeof(float)) != cudaSuccess)
    return std::puts("no GPU with 768 MiB free"), 1;
  fill<<<2 * kCount / 256, 256>>>(memory);
  const float copy_time = median_milliseconds([&] {
    cudaMemcpyAsync(memory + 2 * kCount, memory, kCount * sizeof(float), cudaMemcpyDeviceToDevice);
  });
  std::printf("copy: %.0f GB/s\n", 2e-6 * kCount * sizeof(float) / copy_time);
  report_bands<16, 1, 8, 32, 128>(memory, copy_time);
  report_bands<8, 1, 64, 256>(memory, copy_time);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
