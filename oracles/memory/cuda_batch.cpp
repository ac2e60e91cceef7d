#include "oracles/memory/cuda_batch.h"

#include <algorithm>
#include <array>
#include <optional>

namespace layoutfuzz {
namespace {

constexpr int kThreads = 1024;
constexpr std::int64_t kUnit = 16;
constexpr std::int64_t kLongestCopy = 1 << 20;  // The copy engines are faster from here on.
// Two attributes of a device, and one of a kernel.
constexpr int kMultiprocessorCount = 16;
constexpr int kMaxSharedBytesOptIn = 97;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr int kDeviceOfPointer = 9;

// Without a source, it is a fill with the word.
struct Segment {
  CudaDriver::Address to;
  CudaDriver::Address from;
  std::uint32_t units;
  std::uint32_t word;
};
using Segments = std::array<Segment, 16>;
static_assert(sizeof(Segments) == 384);

// Each segment starts at the thread after the last one's, so that slow reads of the host overlap.
constexpr const char* kBatchKernel = R"ptx(
.version 6.0
.target sm_60
.address_size 64
.extern .shared .align 16 .b8 memory[];
.visible .entry batch(.param .align 8 .b8 segments[384], .param .u32 count_in,
                      .param .u32 shared_word_in, .param .u32 shared_bytes_in) {
  .reg .u32 thread, own, threads, count, units, unit, used, a, b, c, d, at, end;
  .reg .u64 segment, to, from, offset, place;
  .reg .pred done, copies;
  mov.u32 thread, %tid.x;
  mov.u32 a, %ctaid.x;
  mad.lo.u32 own, a, 1024, thread;
  mov.u32 a, %nctaid.x;
  mul.lo.u32 threads, a, 1024;
  ld.param.u32 count, [count_in];
  mov.u64 segment, segments;
next_segment:
  setp.eq.u32 done, count, 0;
  @done bra poison;
  ld.param.u64 to, [segment];
  ld.param.u64 from, [segment+8];
  ld.param.u32 units, [segment+16];
  ld.param.u32 a, [segment+20];
  mov.u32 b, a;
  mov.u32 c, a;
  mov.u32 d, a;
  setp.ne.u64 copies, from, 0;
  mov.u32 unit, own;
next_unit:
  setp.ge.u32 done, unit, units;
  @done bra end_segment;
  mul.wide.u32 offset, unit, 16;
  add.u64 place, from, offset;
  @copies ld.volatile.global.v4.u32 {a, b, c, d}, [place];
  add.u64 place, to, offset;
  st.global.v4.u32 [place], {a, b, c, d};
  add.u32 unit, unit, threads;
  bra next_unit;
end_segment:
  add.u32 used, units, 31;
  and.b32 used, used, -32;
  rem.u32 used, used, threads;
  add.u32 own, own, threads;
  sub.u32 own, own, used;
  rem.u32 own, own, threads;
  add.u64 segment, segment, 24;
  sub.u32 count, count, 1;
  bra next_segment;
poison:
  ld.param.u32 a, [shared_word_in];
  ld.param.u32 end, [shared_bytes_in];
  mov.u32 at, memory;
  add.u32 end, end, at;
  mad.lo.u32 at, thread, 16, at;
next_word:
  setp.ge.u32 done, at, end;
  @done ret;
  st.volatile.shared.v4.u32 [at], {a, a, a, a};
  add.u32 at, at, 16384;
  bra next_word;
}
)ptx";

struct BatchKernel {
  explicit BatchKernel(int own_device) : device(own_device) {
    const CudaDriver& cuda = cuda_driver();
    void* module = nullptr;
    is_loaded = cuda.attribute(&multiprocessors, kMultiprocessorCount, device) == 0 &&
                cuda.attribute(&shared_bytes, kMaxSharedBytesOptIn, device) == 0 &&
                shared_bytes > 0 && cuda.load_module(&module, kBatchKernel) == 0 &&
                cuda.find_kernel(&function, module, "batch") == 0 &&
                cuda.set_kernel_attribute(function, kMaxDynamicSharedBytes, shared_bytes) == 0;
    if (is_loaded && cuda.allocate_pinned(&staging, kLongestCopy, 0) != 0) staging = nullptr;
  }

  int device;
  void* staging = nullptr;  // Pinned, and so at the same address for the device.
  bool is_loaded = false;
  void* function = nullptr;
  int multiprocessors = 0;
  int shared_bytes = 0;
};

struct OpenBatch {
  const BatchKernel* kernel;
  int shared_fill;
  Segments segments{};
  std::uint32_t count = 0;
  std::int64_t staged = 0;  // Bytes.
};

std::optional<OpenBatch> open_batch;  // A worker has one device, and one thread that builds cases.

bool add_segment(const Segment& segment) {
  // compute-sanitizer would report a widened copy as a stray access.
  if (is_under_compute_sanitizer() || !open_batch ||
      open_batch->count == open_batch->segments.size())
    return false;
  open_batch->segments[open_batch->count++] = segment;
  return true;
}

}  // namespace

CudaBatch::CudaBatch(Device device, int shared_fill) {
  if (!device.is_cuda()) return;
  static const BatchKernel kernel(device.index);
  if (kernel.is_loaded) open_batch.emplace(OpenBatch{&kernel, shared_fill});
}

CudaBatch::~CudaBatch() {
  if (!open_batch) return;
  OpenBatch& batch = *open_batch;
  const bool poisons = batch.shared_fill >= 0;
  std::int64_t units = 0;
  for (std::uint32_t i = 0; i < batch.count; ++i) units += batch.segments[i].units;
  // A block that takes all of one multiprocessor's shared memory has it alone, so they spread out.
  const int most = batch.kernel->multiprocessors;
  const int blocks =
      poisons ? most : static_cast<int>(std::min<std::int64_t>(units / kThreads + 1, most));
  int shared_bytes = poisons ? batch.kernel->shared_bytes : 0;
  std::uint32_t word = static_cast<std::uint32_t>(batch.shared_fill) * 0x01010101U;
  std::array<void*, 4> parameters{&batch.segments, &batch.count, &word, &shared_bytes};
  if (poisons || batch.count > 0) {
    cuda_driver().launch(batch.kernel->function, blocks, 1, 1, kThreads, 1, 1, shared_bytes,
                         nullptr, parameters.data(), nullptr);
  }
  open_batch.reset();
}

bool CudaBatch::copy(CudaDriver::Address to, CudaDriver::Address from, std::int64_t bytes) {
  const auto before = static_cast<std::int64_t>(to % kUnit);
  const auto units = static_cast<std::uint32_t>((before + bytes + kUnit - 1) / kUnit);
  return bytes <= kLongestCopy && add_segment({to - before, from - before, units, 0});
}

const std::byte* CudaBatch::fetch(const std::byte* from, std::int64_t bytes) {
  if (!open_batch || open_batch->kernel->staging == nullptr) return nullptr;
  const auto source = reinterpret_cast<CudaDriver::Address>(from);
  const std::int64_t start = open_batch->staged + static_cast<std::int64_t>(source % kUnit);
  const std::int64_t end = (start + bytes + kUnit - 1) / kUnit * kUnit;
  int device = -1;
  if (end > kLongestCopy ||
      cuda_driver().pointer_attribute(&device, kDeviceOfPointer, source) != 0 ||
      device != open_batch->kernel->device)
    return nullptr;
  const std::byte* to = static_cast<std::byte*>(open_batch->kernel->staging) + start;
  if (!copy(reinterpret_cast<CudaDriver::Address>(to), source, bytes)) return nullptr;
  open_batch->staged = end;
  return to;
}

bool CudaBatch::fill(CudaDriver::Address to, std::uint8_t byte, std::int64_t bytes) {
  return to % kUnit == 0 && bytes % kUnit == 0 && bytes <= 8 * kLongestCopy &&
         add_segment({to, 0, static_cast<std::uint32_t>(bytes / kUnit), byte * 0x01010101U});
}

}  // namespace layoutfuzz
