// The constants that an instrumented target compares its sizes and strides with.
#pragma once

#include <vector>

#include "harness/protocol/fuzzer_journal.h"

namespace layoutfuzz {

struct Constant {
  std::uint16_t value;
  FuzzerInput witness;  // The latest input that reached a comparison with it, and differed.
};

// Call it after every input.
void credit_constants(const FuzzerInput& input);
const std::vector<Constant>& constants();

}  // namespace layoutfuzz
