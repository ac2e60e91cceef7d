#include "targets/torch/runtime.h"

#include "support/errors.h"
#include "support/text.h"
#include "targets/torch/torch_table.h"

namespace layoutfuzz {

std::string torch_version() { return torch_table().torch_version; }

void configure_torch(int threads) { throw_if(torch_table().configure(threads)); }

Device open_torch_device(const std::string& name) {
  try {
    return from_bridge(ask_torch<LfbDevice>(&LfbTable::open_device, name.c_str()));
  } catch (const TorchError& error) {
    const std::string message = error.what();
    throw CannotTest("the device '" + name +
                     "' is not available: " + first_line(message).substr(0, 200));
  }
}

std::string name_of(Device device) {
  return ask_torch<const char*>(&LfbTable::device_name, to_bridge(device));
}

bool has_events(Device device) {
  if (device.is_cpu()) return false;
  try {
    return seconds_by_events(device, [] {}) >= 0;
  } catch (const TorchError&) {
    return false;
  }
}

double seconds_by_events(Device device, const std::function<void()>& work) {
  const std::unique_ptr<LfbTimer, Release<LfbTimer>> timer(
      ask_torch<LfbTimer*>(&LfbTable::start_timer, to_bridge(device)),
      {torch_table().release_timer});
  work();
  return ask_torch<double>(&LfbTable::stop_timer, timer.get());
}

}  // namespace layoutfuzz
