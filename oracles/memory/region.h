// A range of one device's memory with unmapped addresses on both sides, so that a wild access
// faults instead of corrupting the worker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "oracles/memory/framework.h"

namespace layoutfuzz {

// Positions and counts are bytes from the start of the region. Work on a device is ordered with
// the kernels of its default stream, and a read is complete only after wait().
class Region {
 public:
  virtual ~Region() = default;

  std::byte* base() const { return base_; }
  std::int64_t size() const { return size_; }
  // The region's bytes as the host sees them. On the CPU they are the region itself; elsewhere a
  // mirror that upload() and download() keep in step.
  std::byte* host() const { return host_; }

  virtual void upload(std::int64_t /*position*/, std::int64_t /*count*/) {}
  virtual void download(std::int64_t /*position*/, std::int64_t /*count*/) {}
  virtual void fill(std::int64_t position, std::int64_t count, std::uint8_t byte) = 0;
  // Throws when the device has faulted.
  virtual void wait() {}
  // Whether its work is only queued, on the default stream.
  virtual bool is_asynchronous() const { return false; }

 protected:
  std::byte* base_ = nullptr;
  std::byte* host_ = nullptr;
  std::int64_t size_ = 0;
};

// At least `bytes` long.
std::shared_ptr<Region> make_host_region(std::int64_t bytes);

// The same on any device. A sparse region's mirror takes memory only where it is touched.
// Guard pages need mmap or CUDA's virtual memory API; other devices go without.
std::shared_ptr<Region> make_region(Framework& framework, Device device, std::int64_t bytes,
                                    bool sparse = false);

// Whether make_region() puts unmapped addresses around that device's memory.
bool has_guard_pages(Device device);

}  // namespace layoutfuzz
