#include "oracles/memory/region.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "oracles/memory/cuda_region.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kPage = 1 << 16;
// Wide enough for an index that wrapped at 32 bits. It costs address space, not memory.
constexpr std::int64_t kGuardBytes = std::int64_t{1} << 35;

// Under `ulimit -v`, the guards of all regions must leave the kernel most of the address space.
std::int64_t widest_guard() {
  constexpr rlim_t kShares = 1024;
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return static_cast<std::int64_t>(
      std::bit_floor(std::clamp<rlim_t>(limit.rlim_cur / kShares, 2 * kPage, kGuardBytes)));
}

class HostRegion final : public Region {
 public:
  explicit HostRegion(std::int64_t bytes) {
    size_ = (bytes + kPage - 1) / kPage * kPage;
    void* reserved = MAP_FAILED;
    for (guard_ = widest_guard(); reserved == MAP_FAILED && guard_ > kPage;) {
      guard_ /= 2;
      reserved = mmap(nullptr, size_ + 2 * guard_, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    }
    base_ = host_ = static_cast<std::byte*>(reserved) + guard_;
    if (reserved == MAP_FAILED || mprotect(base_, size_, PROT_READ | PROT_WRITE) != 0) {
      throw CannotTest(fmt::format("cannot map {} bytes of memory", size_));
    }
  }
  ~HostRegion() override { munmap(base_ - guard_, size_ + 2 * guard_); }

  void fill(std::int64_t position, std::int64_t count, std::uint8_t byte) override {
    std::memset(base_ + position, byte, count);
  }

 private:
  std::int64_t guard_ = 0;
};

// Any device that the framework can copy bytes to.
class BufferRegion final : public Region {
 public:
  BufferRegion(Framework& framework, Device device, std::int64_t bytes)
      : framework_(framework), mirror_(bytes) {
    size_ = mirror_.size();
    host_ = mirror_.base();
    buffer_ = framework.make_buffer(device, size_ + kBaseAlignment);
    auto* address = const_cast<std::byte*>(framework.data_of(buffer_));
    padding_ =
        static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % kBaseAlignment);
    base_ = address + padding_;
  }

  void upload(std::int64_t position, std::int64_t count) override {
    framework_.upload(buffer_, padding_ + position, std::span(host_ + position, count));
  }
  void download(std::int64_t position, std::int64_t count) override {
    framework_.download(buffer_, padding_ + position, std::span(host_ + position, count));
  }
  void fill(std::int64_t position, std::int64_t count, std::uint8_t byte) override {
    mirror_.fill(position, count, byte);
    upload(position, count);
  }

 private:
  Framework& framework_;
  HostRegion mirror_;
  TensorHandle buffer_;
  std::int64_t padding_ = 0;  // Aligns the region within the buffer.
};

}  // namespace

std::shared_ptr<Region> make_host_region(std::int64_t bytes) {
  return std::make_shared<HostRegion>(bytes);
}

std::shared_ptr<Region> make_region(Framework& framework, Device device, std::int64_t bytes,
                                    bool sparse) {
  if (device.is_cpu()) return make_host_region(bytes);
  if (has_guard_pages(device)) return make_cuda_region(device.index, bytes, sparse);
  return std::make_shared<BufferRegion>(framework, device, bytes);
}

bool has_guard_pages(Device device) {
  return device.is_cpu() || (device.is_cuda() && has_cuda_virtual_memory(device.index));
}

}  // namespace layoutfuzz
