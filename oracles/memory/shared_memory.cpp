#include "oracles/memory/shared_memory.h"

#include <array>

#include "oracles/memory/cuda_driver.h"

namespace layoutfuzz {
namespace {

constexpr int kThreads = 1024;
// Two attributes of a device, and one of a kernel.
constexpr int kMultiprocessorCount = 16;
constexpr int kMaxSharedBytesOptIn = 97;
constexpr int kMaxDynamicSharedBytes = 8;

constexpr const char* kFillKernel = R"ptx(
.version 6.0
.target sm_60
.address_size 64
.extern .shared .align 4 .b8 memory[];
.visible .entry fill(.param .u32 word_in, .param .u32 bytes_in) {
  .reg .u32 word, end, at, thread;
  .reg .pred more;
  ld.param.u32 word, [word_in];
  ld.param.u32 end, [bytes_in];
  mov.u32 at, memory;
  add.u32 end, end, at;
  mov.u32 thread, %tid.x;
  mad.lo.u32 at, thread, 4, at;
next:
  st.volatile.shared.u32 [at], word;
  add.u32 at, at, 4096;
  setp.lt.u32 more, at, end;
  @more bra next;
  ret;
}
)ptx";

struct Filler {
  explicit Filler(int device) {
    const CudaDriver& cuda = cuda_driver();
    void* module = nullptr;
    is_loaded = cuda.attribute(&blocks, kMultiprocessorCount, device) == 0 &&
                cuda.attribute(&bytes, kMaxSharedBytesOptIn, device) == 0 && bytes > 0 &&
                cuda.load_module(&module, kFillKernel) == 0 &&
                cuda.find_kernel(&kernel, module, "fill") == 0 &&
                cuda.set_kernel_attribute(kernel, kMaxDynamicSharedBytes, bytes) == 0;
  }

  bool is_loaded = false;
  void* kernel = nullptr;
  int blocks = 0;  // Each takes all of one multiprocessor's shared memory, so they spread out.
  int bytes = 0;
};

}  // namespace

void poison_shared_memory(Device device, std::uint8_t byte) {
  if (!device.is_cuda()) return;
  static Filler filler(device.index);  // A worker has one device.
  if (!filler.is_loaded) return;
  std::uint32_t word = byte * 0x01010101U;
  std::array<void*, 2> parameters{&word, &filler.bytes};
  // A context that is lost shows at the next wait.
  cuda_driver().launch(filler.kernel, filler.blocks, 1, 1, kThreads, 1, 1, filler.bytes, nullptr,
                       parameters.data(), nullptr);
}

}  // namespace layoutfuzz
