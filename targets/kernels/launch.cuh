// The bundled kernels' only use of the CUDA runtime. The tests replace it, to run them on a CPU.
#pragma once

#include <cuda_runtime.h>
#include <layoutfuzz/kernel.h>

#include <cstdint>

namespace bundled {

constexpr DLDeviceType kDeviceType = kDLCUDA;

template <class Arguments>
LfStatus launch(LfCall* call, void (*kernel)(Arguments), std::int64_t blocks, int threads,
                const Arguments& arguments) {
  if (blocks == 0) return LF_OK;
  kernel<<<blocks, threads, 0, static_cast<cudaStream_t>(call->stream)>>>(arguments);
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? LF_OK : lf_fail(call, cudaGetErrorString(error));
}

}  // namespace bundled
