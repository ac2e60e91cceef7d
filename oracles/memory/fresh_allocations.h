// What a kernel allocates through PyTorch while it runs comes from a guarded region, filled with a
// known byte and set between red zones. An unwritten output then shows, and so does a store past
// the kernel's own output, on any device.
#pragma once

#include <memory>
#include <vector>

#include "oracles/memory/region.h"
#include "oracles/verdict/evidence.h"

namespace layoutfuzz {

class FreshAllocations final : public Allocator {
 public:
  FreshAllocations(Framework& framework, Device device) : framework_(&framework), device_(device) {}

  // Serves this thread's allocations on the device while it lives.
  class Scope {
   public:
    Scope(FreshAllocations& allocations, std::uint8_t fill);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Framework& framework_;
  };

  std::uint8_t fill() const override { return fill_; }
  // Null for another device, or for a block of several GiB.
  StorageHandle allocate(Device device, std::int64_t bytes) override;

  // Queues the copy back of the last scope's blocks. The rest may be asked after wait().
  void fetch();
  void wait();
  void find_violations(std::vector<Symptom>& found) const;
  // The host's view of an address in one of those blocks, or null.
  const std::byte* on_host(const void* address) const;

 private:
  struct Block {
    std::int64_t start;
    std::int64_t bytes;
    std::weak_ptr<void> user;
  };

  void begin(std::uint8_t fill);
  void fill_up_to(std::int64_t end);

  Framework* framework_;
  Device device_;
  std::shared_ptr<Region> region_;
  std::vector<Block> blocks_;  // In address order. Those that the kernel has kept come first.
  std::size_t kept_ = 0;
  std::int64_t first_ = 0;  // Where this scope's blocks begin and end, red zones included.
  std::int64_t next_ = 0;
  std::int64_t filled_ = 0;      // Where the fill ends.
  bool is_fill_queued_ = false;  // It may not have run yet.
  std::uint8_t fill_ = 0;
};

}  // namespace layoutfuzz
