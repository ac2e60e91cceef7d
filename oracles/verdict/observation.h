// What one call left behind, copied to the host.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "generators/case/dtype.h"
#include "generators/case/layout.h"
#include "oracles/verdict/verdict.h"

namespace layoutfuzz {

struct Result {
  bool defined = false;
  DType dtype = DType::kFloat32;
  Dims sizes;
  Dims strides;       // As returned; `values` are packed whatever they are.
  Bytes values;       // Empty for a result too large to read.
  std::string label;  // The argument's name, for one that is written in place.

  std::int64_t numel() const { return std::ssize(values) / element_bytes(dtype); }
  const std::byte* element(std::int64_t position) const {
    return values.data() + position * element_bytes(dtype);
  }
  Number at(std::int64_t position) const { return read_number(dtype, element(position)); }
};

using Results = std::vector<Result>;

inline std::string label_of_result(const Results& results, std::size_t index) {
  if (!results[index].label.empty()) return results[index].label;
  return results.size() == 1 ? "output" : "output" + std::to_string(index);
}

// How a call ended.
struct Ending {
  enum class How : std::uint8_t {
    kReturned,
    kNotExercised,  // It returned, but the candidate's own code never ran.
    kDeclined,      // The target refused by its own choice.
    kCannotRun,     // Something other than the kernel, such as an interpreter, is not up to it.
    kRaised,
    kDeviceFault,  // The device is unusable afterwards.
    kBroken,       // A toolchain or a runtime library fails, whatever the kernel.
  };
  How how = How::kReturned;
  std::string message;
  std::string log;
  std::string origin;             // The file and line that refused.
  bool is_unimplemented = false;  // It declined the whole form of the call, not this input.
  std::vector<Symptom> symptoms;  // That the call's mode found by itself.
  std::optional<Site> site;       // That raised.

  bool returned() const { return how == How::kReturned || how == How::kNotExercised; }
};

// After a device's fault the context is lost. The worker dies at once, while its board still says
// whose call it was.
inline void die_if_device_is_lost(const Ending& ending) {
  if (ending.how == Ending::How::kDeviceFault) std::_Exit(EXIT_FAILURE);
}

struct Observation {
  Ending ending;
  // The returned tensors, then the arguments that are written.
  Results results;
  // Stray writes, changed inputs and unexpected aliases: they need no reference.
  std::vector<Symptom> violations;
};

}  // namespace layoutfuzz
