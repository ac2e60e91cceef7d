// One way of running one operator: the candidate, native PyTorch or a user's reference.
#pragma once

#include <string>
#include <vector>

#include "oracles/memory/framework.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

using Tensors = std::vector<TensorHandle>;

class Kernel {
 public:
  virtual ~Kernel() = default;

  // `tensors` are the views of call.tensors. Appends what the kernel returns to `returned`: lists
  // flattened, None as a null handle, a number as a scalar tensor. Waits for the device.
  // The kernel's own exceptions come back as the ending.
  virtual Ending call(const Call& call, const Tensors& tensors, Device device,
                      Tensors& returned) = 0;

  // From now on call() only queues its work where it can, so that the device's events can time it.
  virtual void stop_waiting() {}

  // Facts about the last call that belong in a report.
  virtual std::vector<std::string> remarks() const { return {}; }
  virtual LaunchMode launch_mode() const { return {}; }
};

}  // namespace layoutfuzz
