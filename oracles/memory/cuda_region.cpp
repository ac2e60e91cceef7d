#include "oracles/memory/cuda_region.h"

#include <stdexcept>

#include "oracles/memory/cuda_batch.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr int kHasVirtualMemory = 102;  // A CUdevice_attribute.
constexpr unsigned kMapToDevice = 2;

void check(int result) {
  if (result == 0) return;
  const char* text = nullptr;
  cuda_driver().error_string(result, &text);
  throw std::runtime_error(fmt::format("CUDA error: {}", text == nullptr ? "unknown error" : text));
}

class CudaRegion final : public Region {
 public:
  CudaRegion(int device, std::int64_t bytes, bool sparse) : pinned_(!sparse) {
    const CudaDriver::Properties properties{.location = {.device = device}};
    std::size_t granule = 0;
    check(cuda_.granularity(&granule, &properties, 0));
    size_ = static_cast<std::int64_t>((bytes + granule - 1) / granule * granule);
    check(cuda_.reserve(&reserved_, size_ + 2 * kFenceBytes, granule, 0, 0));
    CudaDriver::Handle memory = 0;
    check(cuda_.create(&memory, size_, &properties, 0));
    check(cuda_.map(address(0), size_, 0, memory, 0));
    check(cuda_.release(memory));  // The mapping keeps it alive.
    const CudaDriver::Access access{properties.location};
    check(cuda_.set_access(address(0), size_, &access, 1));
    base_ = reinterpret_cast<std::byte*>(address(0));  // NOLINT(performance-no-int-to-ptr)
    mirror_ = make_host_region(size_);
    host_ = mirror_->base();
    // Pinned memory lets copies queue without waiting; without it they are only slower.
    pinned_ = pinned_ && cuda_.pin(host_, size_, kMapToDevice) == 0;
    if (pinned_ && cuda_.address_of_pinned(&mapped_mirror_, host_, 0) != 0) mapped_mirror_ = 0;
  }

  ~CudaRegion() override {
    cuda_.synchronize(nullptr);
    if (pinned_) cuda_.unpin(host_);
    cuda_.unmap(address(0), size_);
    cuda_.unreserve(reserved_, size_ + 2 * kFenceBytes);
  }

  void upload(std::int64_t position, std::int64_t count) override {
    if (mapped_mirror_ != 0 && CudaBatch::copy(address(position), mapped_mirror_ + position, count))
      return;
    check(cuda_.upload(address(position), host_ + position, count, nullptr));
  }
  void download(std::int64_t position, std::int64_t count) override {
    if (mapped_mirror_ != 0 && CudaBatch::copy(mapped_mirror_ + position, address(position), count))
      return;
    check(cuda_.download(host_ + position, address(position), count, nullptr));
  }
  void fill(std::int64_t position, std::int64_t count, std::uint8_t byte) override {
    if (mapped_mirror_ != 0 && CudaBatch::fill(address(position), byte, count)) return;
    check(cuda_.fill(address(position), byte, count, nullptr));
  }
  void wait() override { check(cuda_.synchronize(nullptr)); }
  bool is_asynchronous() const override { return true; }

 private:
  static constexpr std::size_t kFenceBytes = std::size_t{1} << 30U;

  CudaDriver::Address address(std::int64_t position) const {
    return reserved_ + kFenceBytes + position;
  }

  const CudaDriver& cuda_ = cuda_driver();
  CudaDriver::Address reserved_ = 0;
  std::shared_ptr<Region> mirror_;
  bool pinned_;
  CudaDriver::Address mapped_mirror_ = 0;  // As kernels see it, if they do.
};

}  // namespace

bool has_cuda_virtual_memory(int device) {
  int supported = 0;
  cuda_driver().attribute(&supported, kHasVirtualMemory, device);
  return supported != 0;
}

std::shared_ptr<Region> make_cuda_region(int device, std::int64_t bytes, bool sparse) {
  return std::make_shared<CudaRegion>(device, bytes, sparse);
}

}  // namespace layoutfuzz
