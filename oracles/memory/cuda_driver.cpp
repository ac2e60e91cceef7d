#include "oracles/memory/cuda_driver.h"

#include <cstdlib>

#include <dlfcn.h>

namespace layoutfuzz {
namespace {

void* loaded_library(const char* name) { return dlopen(name, RTLD_NOW | RTLD_NOLOAD); }

void* symbol_in(void* library, const char* name) {
  return library == nullptr ? nullptr : dlsym(library, name);
}

// The worker does not link it. A lookup in it also finds what it links.
void* torch_gpu_library() {
  static void* const library = loaded_library(is_rocm() ? "libtorch_hip.so" : "libtorch_cuda.so");
  return library;
}

}  // namespace

bool is_rocm() {
  static const bool answer = loaded_library("libtorch_hip.so") != nullptr;
  return answer;
}

bool is_under_compute_sanitizer() {
  static const bool answer = std::getenv("LAYOUTFUZZ_SANITIZE") != nullptr;
  return answer;
}

// ROCm's build keeps this function's name.
void* current_cuda_stream(int device) {
  static const auto current_stream = reinterpret_cast<int (*)(int, void**)>(
      symbol_in(torch_gpu_library(), "aoti_torch_get_current_cuda_stream"));
  void* stream = nullptr;
  return current_stream != nullptr && current_stream(device, &stream) == 0 ? stream : nullptr;
}

bool is_capturing_graph(int device) {
  static const auto ask = reinterpret_cast<int (*)(void*, int*)>(
      is_rocm() ? symbol_in(torch_gpu_library(), "hipStreamIsCapturing")
                : cuda_driver_symbol("cuStreamIsCapturing"));
  int status = 0;
  if (ask != nullptr) ask(current_cuda_stream(device), &status);
  return status != 0;
}

void* cuda_driver_symbol(const char* name) {
  static void* const driver = is_rocm() ? nullptr : dlopen("libcuda.so.1", RTLD_NOW);
  return symbol_in(driver, name);
}

const CudaDriver& cuda_driver() {
  static const CudaDriver driver;
  return driver;
}

}  // namespace layoutfuzz
