// Makes the many small copies and fills around one call with a single kernel. Each request to the
// driver costs more than moving the bytes.
#pragma once

#include <cstdint>

#include "oracles/memory/cuda_driver.h"
#include "oracles/memory/device.h"

namespace layoutfuzz {

// While one lives, CUDA regions add their work to it. It does nothing on other devices.
class CudaBatch {
 public:
  // With `shared_fill`, it also fills every multiprocessor's shared memory. That keeps what the
  // last kernel left, so one that lacks a barrier would read the right values whenever a case runs
  // twice.
  explicit CudaBatch(Device device, int shared_fill = -1);
  // Queues the work on the default stream. A context that is lost shows at the next wait.
  ~CudaBatch();
  CudaBatch(const CudaBatch&) = delete;
  CudaBatch& operator=(const CudaBatch&) = delete;

  // False where the caller must ask the driver itself. A copy is widened to multiples of 16 bytes,
  // so both addresses must be alike in that. No two of a batch's requests may overlap.
  static bool copy(CudaDriver::Address to, CudaDriver::Address from, std::int64_t bytes);
  static bool fill(CudaDriver::Address to, std::uint8_t byte, std::int64_t bytes);
};

}  // namespace layoutfuzz
