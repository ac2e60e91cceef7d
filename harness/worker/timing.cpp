#include "harness/worker/timing.h"

#include <unistd.h>

#include <algorithm>

#include "support/stopwatch.h"
#include "targets/torch/runtime.h"
#include "targets/torch/tensor_ops.h"
#include "targets/torch/torch_framework.h"

namespace layoutfuzz {
namespace {

// Several times any GPU's L2. Reading it also keeps the device busy while the host queues the timed
// work, so that the latency of a launch is not counted.
constexpr std::int64_t kDeviceEvictorBytes = std::int64_t{1} << 30;

std::int64_t evictor_bytes(bool has_events) {
  if (has_events) return kDeviceEvictorBytes;
  return std::clamp<std::int64_t>(2 * sysconf(_SC_LEVEL3_CACHE_SIZE), 32 << 20, 256 << 20);
}

}  // namespace

Timer::Timer(Device device)
    : device_(device),
      has_events_(has_events(device)),
      evictor_(tensor_of_ones(device, DType::kFloat32, evictor_bytes(has_events_) / 4)) {}

double Timer::seconds(const std::function<void()>& work) const {
  // By reading: written lines would be flushed at the expense of the timed work.
  const TensorHandle sum = sum_of(evictor_);
  if (has_events_) return seconds_by_events(device_, work);
  // Reading a result back waits for all that is queued on its device.
  const auto wait = [&] { return torch_framework().copy_to_cpu(sum); };
  wait();
  const Stopwatch clock;
  work();
  wait();
  return clock.seconds();
}

}  // namespace layoutfuzz
