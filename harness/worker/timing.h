// Times work on a device: by its own events where it has them, else by the clock.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace layoutfuzz {

class Timer {
 public:
  explicit Timer(c10::Device device);

  // Evicts the last-level cache, then gives the seconds that `work` keeps the device busy.
  double seconds(const std::function<void()>& work) const;

 private:
  c10::Device device_;
  bool has_events_;
  at::Tensor evictor_;
};

}  // namespace layoutfuzz
