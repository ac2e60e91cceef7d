#include "harness/worker/timing.h"

#include <ATen/ops/ones.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

namespace layoutfuzz {
namespace {

// Several times any GPU's L2. Reading it also keeps the device busy while the host queues the timed
// work, so that the latency of a launch is not counted.
constexpr std::int64_t kDeviceEvictorBytes = std::int64_t{1} << 30;

double seconds_by_events(c10::Device device, const std::function<void()>& work) {
  const c10::Stream stream = c10::impl::VirtualGuardImpl(device.type()).getStream(device);
  c10::Event start(device.type(), c10::EventFlag::BACKEND_DEFAULT);
  c10::Event end(device.type(), c10::EventFlag::BACKEND_DEFAULT);
  start.record(stream);
  work();
  end.record(stream);
  end.synchronize();
  return start.elapsedTime(end) / 1000;
}

// A vendor's backend may implement none.
bool has_events(c10::Device device) {
  if (device.is_cpu()) return false;
  try {
    return seconds_by_events(device, [] {}) >= 0;
  } catch (const c10::Error&) {
    return false;
  }
}

std::int64_t evictor_bytes(bool has_events) {
  if (has_events) return kDeviceEvictorBytes;
  return std::clamp<std::int64_t>(2 * sysconf(_SC_LEVEL3_CACHE_SIZE), 32 << 20, 256 << 20);
}

}  // namespace

Timer::Timer(c10::Device device)
    : device_(device),
      has_events_(has_events(device)),
      evictor_(at::ones({evictor_bytes(has_events_) / 4},
                        at::TensorOptions(device).dtype(at::kFloat))) {}

double Timer::seconds(const std::function<void()>& work) const {
  // By reading: written lines would be flushed at the expense of the timed work.
  const at::Tensor sum = evictor_.sum();
  if (has_events_) return seconds_by_events(device_, work);
  // Reading a result back waits for all that is queued on its device.
  const auto wait = [&] { return sum.cpu(); };
  wait();
  const auto start = std::chrono::steady_clock::now();
  work();
  wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace layoutfuzz
