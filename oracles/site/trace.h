// The loads and stores of one call, as a Watch saw them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "generators/case/layout.h"

namespace layoutfuzz {

using Address = std::int64_t;
// An instruction or a line. Only the Watch that numbered it can say where it is.
using AccessPoint = std::int64_t;

struct TracedTensor {
  std::string name;
  Address storage = 0;
  std::int64_t storage_bytes = 0;
  std::int64_t element_bytes = 1;
  Layout layout;
  std::vector<double> values;  // Row-major, after the launch. Empty where they were not read.
};

// One execution of a load or a store, with the lanes that its mask lets through.
struct TracedAccess {
  AccessPoint place = 0;
  bool is_store = false;
  std::int64_t width = 1;  // All its lanes.
  Dims lanes;              // Ascending.
  std::vector<Address> addresses;
};

struct TracedLaunch {
  std::string kernel;
  std::vector<TracedTensor> tensors;   // Those that it is handed.
  std::vector<TracedAccess> accesses;  // Program by program. A long launch has only its first.
};

struct Trace {
  std::vector<TracedTensor> arguments;  // One for each tensor of the call.
  std::vector<TracedLaunch> launches;
};

}  // namespace layoutfuzz
