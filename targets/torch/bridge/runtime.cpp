// LibTorch's process-wide state, and its devices.
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <c10/util/Logging.h>
#include <torch/version.h>

#include "targets/torch/bridge/conversions.h"

struct LfbTimer {
  c10::Stream stream;
  c10::Event start;
  c10::Event end;
};

namespace layoutfuzz::bridge {
namespace {

struct IgnoredWarnings final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

void configure(int threads) {
  // Deprecation warnings would repeat for every case.
  static IgnoredWarnings ignored;
  c10::WarningUtils::set_warning_handler(&ignored);
  // An error then names only the place that threw it. Its whole stack would take milliseconds.
  c10::SetStackTraceFetcher([] { return std::string(); });
  if (at::get_num_threads() != threads) at::set_num_threads(threads);
}

void open_device(const char* name, LfbDevice* opened) {
  c10::Device device{std::string(name)};
  if (device.is_cpu()) {
    device = c10::kCPU;
  } else {
    device = at::empty({1}, at::TensorOptions(device)).device();
    c10::impl::VirtualGuardImpl(device.type()).setDevice(device);
    at::empty({1}, at::TensorOptions(device)).cpu();
  }
  *opened = from_torch(device);
}

void device_name(LfbDevice device, const char** name) { *name = kept(to_torch(device).str()); }

void is_on_side_stream(LfbDevice device, bool* answer) {
  const c10::Device place = to_torch(device);
  const c10::impl::VirtualGuardImpl backend(place.type());
  *answer = backend.getStream(place) != backend.getDefaultStream(place);
}

void start_timer(LfbDevice device, LfbTimer** started) {
  const c10::Device place = to_torch(device);
  const auto event = [&] { return c10::Event(place.type(), c10::EventFlag::BACKEND_DEFAULT); };
  auto timer = std::make_unique<LfbTimer>(
      LfbTimer{c10::impl::VirtualGuardImpl(place.type()).getStream(place), event(), event()});
  timer->start.record(timer->stream);
  *started = timer.release();
}

void stop_timer(LfbTimer* timer, double* seconds) {
  timer->end.record(timer->stream);
  timer->end.synchronize();
  *seconds = timer->start.elapsedTime(timer->end) / 1000;
}

}  // namespace

void add_runtime(LfbTable& table) {
  table.torch_version = TORCH_VERSION;
  table.configure = entry<configure>;
  table.open_device = entry<open_device>;
  table.device_name = entry<device_name>;
  table.is_on_side_stream = entry<is_on_side_stream>;
  table.start_timer = entry<start_timer>;
  table.stop_timer = entry<stop_timer>;
  table.release_timer = [](LfbTimer* timer) { delete timer; };
}

}  // namespace layoutfuzz::bridge
