// Corrects a guess by calling the kernel on packed inputs of other sizes. A wrong guess costs
// cases, but raises no alarm: see oracles/check/guess_checker.h.
#pragma once

#include <functional>

#include "generators/recorded/guess.h"
#include "generators/recorded/recording.h"

namespace layoutfuzz {

enum class Reception : std::uint8_t {
  kClean,
  kRefused,  // Or it raised, or did not compile.
  kStrays,   // It touched memory outside its tensors, left a result unwritten, or crashed.
};

using Receiver = std::function<Reception(const Call&)>;

// `values` are those of load_values(). Most kernels are called once or twice.
Guess learn_by_trying(const EntryPoint& entry, const RecordedCall& recorded,
                      const std::vector<Tensor>& values, const Receiver& receive);

}  // namespace layoutfuzz
