// Sees the loads and stores of a call. There is one for Triton, and one for machine code.
#pragma once

#include <functional>

#include "oracles/check/kernel.h"
#include "oracles/site/trace.h"

namespace layoutfuzz {

class Watch {
 public:
  virtual ~Watch() = default;

  // Makes the call, and adds its launches to a trace that has its arguments. With `may_fault`, the
  // trace has to outlast an access to unmapped memory.
  virtual Ending observe(const std::function<Ending()>& call, const Tensors& returned,
                         bool may_fault, Trace& trace) = 0;
  // With the file's whole path. Nothing without line information.
  virtual std::optional<Site> site_of(AccessPoint place) const = 0;
  // Makes the call for the names of its kernels, where observing it showed none.
  virtual std::vector<std::string> name_kernels(const std::function<void()>& /*call*/) {
    return {};
  }
  // Whether it has left the process unfit for other cases.
  virtual bool has_spoiled_process() const = 0;
  // Whether it has left a profiler attached, which adds to every launch.
  virtual bool has_slowed_process() const { return false; }
};

}  // namespace layoutfuzz
