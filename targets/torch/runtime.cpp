#include "targets/torch/runtime.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <c10/util/Logging.h>
#include <torch/version.h>

#include "support/errors.h"
#include "targets/torch/conversions.h"

namespace layoutfuzz {
namespace {

struct IgnoredWarnings final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

}  // namespace

std::string torch_version() { return TORCH_VERSION; }

void configure_torch(int threads) {
  // Deprecation warnings would repeat for every case.
  static IgnoredWarnings ignored;
  c10::WarningUtils::set_warning_handler(&ignored);
  // An error then names only the place that threw it. Its whole stack would take milliseconds.
  c10::SetStackTraceFetcher([] { return std::string(); });
  if (at::get_num_threads() != threads) at::set_num_threads(threads);
}

Device open_torch_device(const std::string& name) {
  try {
    const c10::Device named(name);
    if (named.is_cpu()) return {};
    const c10::Device device = at::empty({1}, at::TensorOptions(named)).device();
    const c10::impl::VirtualGuardImpl backend(device.type());
    backend.setDevice(device);
    at::empty({1}, at::TensorOptions(device)).cpu();
    return from_torch(device);
  } catch (const std::exception& error) {
    const std::string message = error.what();
    throw CannotTest("the device '" + name +
                     "' is not available: " + message.substr(0, message.find('\n')).substr(0, 200));
  }
}

std::string name_of(Device device) { return to_torch(device).str(); }

bool has_events(Device device) {
  if (device.is_cpu()) return false;
  try {
    return seconds_by_events(device, [] {}) >= 0;
  } catch (const c10::Error&) {
    return false;
  }
}

double seconds_by_events(Device device, const std::function<void()>& work) {
  const c10::Device place = to_torch(device);
  const c10::Stream stream = c10::impl::VirtualGuardImpl(place.type()).getStream(place);
  c10::Event start(place.type(), c10::EventFlag::BACKEND_DEFAULT);
  c10::Event end(place.type(), c10::EventFlag::BACKEND_DEFAULT);
  start.record(stream);
  work();
  end.record(stream);
  end.synchronize();
  return start.elapsedTime(end) / 1000;
}

}  // namespace layoutfuzz
