// The part of CUDA's driver API that the harness uses. It is declared here and looked up at run
// time, so that a build needs no toolkit and runs without a GPU.
#pragma once

#include <cstddef>
#include <cstdint>

namespace layoutfuzz {

// PyTorch for ROCm calls its devices "cuda" too.
bool is_rocm();
// Whether the supervisor started this worker under compute-sanitizer.
bool is_under_compute_sanitizer();
// Of the CUDA or ROCm device. Null for the default one.
void* current_cuda_stream(int device);
// Whether this thread's current stream is being captured into a graph.
bool is_capturing_graph(int device);

// Null under ROCm, without a driver, and where a driver lacks the function.
void* cuda_driver_symbol(const char* name);

// One that returns a CUresult, of which 0 is success.
template <class... Arguments>
class CudaFunction {
 public:
  explicit CudaFunction(const char* name)
      : function_(reinterpret_cast<int (*)(Arguments...)>(cuda_driver_symbol(name))) {}

  int operator()(Arguments... arguments) const {
    constexpr int kNotSupported = 801;
    return function_ == nullptr ? kNotSupported : function_(arguments...);
  }

 private:
  int (*function_)(Arguments...);
};

struct CudaDriver {
  using Address = std::uint64_t;
  using Handle = std::uint64_t;
  using Flags = std::uint64_t;
  using Size = std::size_t;
  using Stream = void*;

  // CUmemLocation, CUmemAllocationProp and CUmemAccessDesc, as for memory on one device.
  struct Location {
    int type = 1;
    int device = 0;
  };
  struct Properties {
    int type = 1;
    int shareable_as = 0;
    Location location;
    void* windows_attributes = nullptr;
    std::uint64_t flags = 0;
  };
  struct Access {
    Location location;
    int read_and_write = 3;
  };

  CudaFunction<int, const char**> error_string{"cuGetErrorString"};
  CudaFunction<int*, int, int> attribute{"cuDeviceGetAttribute"};
  CudaFunction<Stream> synchronize{"cuStreamSynchronize"};

  CudaFunction<Size*, const Properties*, int> granularity{"cuMemGetAllocationGranularity"};
  CudaFunction<Address*, Size, Size, Address, Flags> reserve{"cuMemAddressReserve"};
  CudaFunction<Address, Size> unreserve{"cuMemAddressFree"};
  CudaFunction<Handle*, Size, const Properties*, Flags> create{"cuMemCreate"};
  CudaFunction<Handle> release{"cuMemRelease"};
  CudaFunction<Address, Size, Size, Handle, Flags> map{"cuMemMap"};
  CudaFunction<Address, Size> unmap{"cuMemUnmap"};
  CudaFunction<Address, Size, const Access*, Size> set_access{"cuMemSetAccess"};
  CudaFunction<void*, Size, unsigned> pin{"cuMemHostRegister_v2"};
  CudaFunction<Address*, void*, unsigned> address_of_pinned{"cuMemHostGetDevicePointer_v2"};
  CudaFunction<void**, Size, unsigned> allocate_pinned{"cuMemHostAlloc"};
  CudaFunction<void*, int, Address> pointer_attribute{"cuPointerGetAttribute"};
  CudaFunction<void*> unpin{"cuMemHostUnregister"};
  CudaFunction<Address, const void*, Size, Stream> upload{"cuMemcpyHtoDAsync_v2"};
  CudaFunction<void*, Address, Size, Stream> download{"cuMemcpyDtoHAsync_v2"};
  CudaFunction<Address, unsigned char, Size, Stream> fill{"cuMemsetD8Async"};

  CudaFunction<void**, const void*> load_module{"cuModuleLoadData"};
  CudaFunction<void**, void*, const char*> find_kernel{"cuModuleGetFunction"};
  CudaFunction<void*, int, int> set_kernel_attribute{"cuFuncSetAttribute"};
  // The grid's three sizes, the block's, and the bytes of shared memory.
  CudaFunction<void*, int, int, int, int, int, int, int, Stream, void**, void**> launch{
      "cuLaunchKernel"};
};

const CudaDriver& cuda_driver();

}  // namespace layoutfuzz
