#include "oracles/memory/cuda_region.h"

#include <dlfcn.h>

// Through PyTorch's C interface, since the worker does not link its CUDA libraries.
void* layoutfuzz::current_cuda_stream(int device) {
  static const auto current_stream = [] {
    void* library = dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_NOLOAD);
    return reinterpret_cast<int (*)(int, void**)>(
        library == nullptr ? nullptr : dlsym(library, "aoti_torch_get_current_cuda_stream"));
  }();
  void* stream = nullptr;
  return current_stream != nullptr && current_stream(device, &stream) == 0 ? stream : nullptr;
}

#ifdef LAYOUTFUZZ_HAS_CUDA

#include <cuda.h>

#include <stdexcept>

#include "support/text.h"

namespace layoutfuzz {
namespace {

void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver == nullptr ? nullptr : dlsym(driver, name);
}

// The header maps names to their versions (cuMemcpyHtoDAsync_v2), hence the two steps.
#define LAYOUTFUZZ_QUOTE(name) #name
#define LAYOUTFUZZ_DRIVER(name)                                                     \
  ([] {                                                                             \
    static const auto function =                                                    \
        reinterpret_cast<decltype(&(name))>(driver_symbol(LAYOUTFUZZ_QUOTE(name))); \
    return function;                                                                \
  }())

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  LAYOUTFUZZ_DRIVER(cuGetErrorString)(result, &text);
  throw std::runtime_error(fmt::format("CUDA error: {}", text));
}

class CudaRegion final : public Region {
 public:
  CudaRegion(int device, std::int64_t bytes, bool sparse) : pinned_(!sparse) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = device;
    std::size_t granule = 0;
    check(LAYOUTFUZZ_DRIVER(cuMemGetAllocationGranularity)(&granule, &properties,
                                                           CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    size_ = static_cast<std::int64_t>((bytes + granule - 1) / granule * granule);
    check(
        LAYOUTFUZZ_DRIVER(cuMemAddressReserve)(&reserved_, size_ + 2 * kGuardBytes, granule, 0, 0));
    CUmemGenericAllocationHandle memory = 0;
    check(LAYOUTFUZZ_DRIVER(cuMemCreate)(&memory, size_, &properties, 0));
    check(LAYOUTFUZZ_DRIVER(cuMemMap)(address(0), size_, 0, memory, 0));
    check(LAYOUTFUZZ_DRIVER(cuMemRelease)(memory));  // The mapping keeps it alive.
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(LAYOUTFUZZ_DRIVER(cuMemSetAccess)(address(0), size_, &access, 1));
    base_ = reinterpret_cast<std::byte*>(address(0));  // NOLINT(performance-no-int-to-ptr)
    mirror_ = make_host_region(size_);
    host_ = mirror_->base();
    // Pinned memory lets copies queue without waiting; without it they are only slower.
    pinned_ = pinned_ && LAYOUTFUZZ_DRIVER(cuMemHostRegister)(host_, size_, 0) == CUDA_SUCCESS;
  }

  ~CudaRegion() override {
    LAYOUTFUZZ_DRIVER(cuStreamSynchronize)(nullptr);
    if (pinned_) LAYOUTFUZZ_DRIVER(cuMemHostUnregister)(host_);
    LAYOUTFUZZ_DRIVER(cuMemUnmap)(address(0), size_);
    LAYOUTFUZZ_DRIVER(cuMemAddressFree)(reserved_, size_ + 2 * kGuardBytes);
  }

  void upload(std::int64_t position, std::int64_t count) override {
    check(
        LAYOUTFUZZ_DRIVER(cuMemcpyHtoDAsync)(address(position), host_ + position, count, nullptr));
  }
  void download(std::int64_t position, std::int64_t count) override {
    check(
        LAYOUTFUZZ_DRIVER(cuMemcpyDtoHAsync)(host_ + position, address(position), count, nullptr));
  }
  void fill(std::int64_t position, std::int64_t count, std::uint8_t byte) override {
    check(LAYOUTFUZZ_DRIVER(cuMemsetD8Async)(address(position), byte, count, nullptr));
  }
  void wait() override { check(LAYOUTFUZZ_DRIVER(cuStreamSynchronize)(nullptr)); }
  bool is_asynchronous() const override { return true; }

 private:
  static constexpr std::size_t kGuardBytes = std::size_t{1} << 30U;

  CUdeviceptr address(std::int64_t position) const { return reserved_ + kGuardBytes + position; }

  CUdeviceptr reserved_ = 0;
  std::shared_ptr<Region> mirror_;
  bool pinned_;
};

}  // namespace

bool is_capturing_graph(int device) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const auto ask = LAYOUTFUZZ_DRIVER(cuStreamIsCapturing);
  if (ask != nullptr) ask(static_cast<CUstream>(current_cuda_stream(device)), &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

std::shared_ptr<Region> make_cuda_region(int device, std::int64_t bytes, bool sparse) {
  int supported = 0;
  const auto attribute = LAYOUTFUZZ_DRIVER(cuDeviceGetAttribute);
  if (attribute != nullptr)
    attribute(&supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device);
  return supported != 0 ? std::make_shared<CudaRegion>(device, bytes, sparse) : nullptr;
}

}  // namespace layoutfuzz

#else

bool layoutfuzz::is_capturing_graph(int) { return false; }

std::shared_ptr<layoutfuzz::Region> layoutfuzz::make_cuda_region(int, std::int64_t, bool) {
  return nullptr;
}

#endif
