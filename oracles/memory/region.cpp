#include "oracles/memory/region.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <sys/mman.h>

#include <cstring>

#include "generators/case/call.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kPage = 1 << 16;
// Wide enough for an index that wrapped at 32 bits. It costs address space, not memory.
constexpr std::int64_t kGuardBytes = std::int64_t{1} << 35;

class HostRegion final : public Region {
 public:
  explicit HostRegion(std::int64_t bytes) {
    size_ = (bytes + kPage - 1) / kPage * kPage;
    void* reserved = MAP_FAILED;
    for (guard_ = kGuardBytes;
         reserved == MAP_FAILED && guard_ > kPage;) {  // `ulimit -v` may allow less.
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

// Any device that PyTorch can copy bytes to.
class TensorRegion final : public Region {
 public:
  TensorRegion(c10::Device device, std::int64_t bytes) : mirror_(bytes) {
    size_ = mirror_.size();
    host_ = mirror_.base();
    memory_ = at::empty({size_ + kBaseAlignment}, at::TensorOptions(at::kByte).device(device));
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.data_ptr());
    memory_ = memory_.narrow(0, static_cast<std::int64_t>(-address % kBaseAlignment), size_);
    base_ = static_cast<std::byte*>(memory_.data_ptr());
  }

  void upload(std::int64_t position, std::int64_t count) override {
    memory_.narrow(0, position, count).copy_(mirrored(position, count));
  }
  void download(std::int64_t position, std::int64_t count) override {
    mirrored(position, count).copy_(memory_.narrow(0, position, count));
  }
  void fill(std::int64_t position, std::int64_t count, std::uint8_t byte) override {
    mirror_.fill(position, count, byte);
    upload(position, count);
  }

 private:
  at::Tensor mirrored(std::int64_t position, std::int64_t count) const {
    return at::from_blob(host_ + position, {count}, at::kByte);
  }

  HostRegion mirror_;
  at::Tensor memory_;
};

}  // namespace

bool has_guard_pages(c10::Device device) {
  return device.is_cpu() || (device.is_cuda() && make_cuda_region(device.index(), 1, true));
}

std::shared_ptr<Region> make_region(c10::Device device, std::int64_t bytes, bool sparse) {
  if (device.is_cpu()) return std::make_shared<HostRegion>(bytes);
  std::shared_ptr<Region> region =
      device.is_cuda() ? make_cuda_region(device.index(), bytes, sparse) : nullptr;
  return region ? region : std::make_shared<TensorRegion>(device, bytes);
}

}  // namespace layoutfuzz
