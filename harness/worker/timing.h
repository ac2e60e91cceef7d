// Times work on a device: by its own events where it has them, else by the clock.
#pragma once

#include <functional>

#include "oracles/memory/framework.h"

namespace layoutfuzz {

class Timer {
 public:
  explicit Timer(Device device);

  // Evicts the last-level cache, then gives the seconds that `work` keeps the device busy.
  double seconds(const std::function<void()>& work) const;

 private:
  Device device_;
  bool has_events_;
  TensorHandle evictor_;
};

}  // namespace layoutfuzz
