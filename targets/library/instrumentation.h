// What a library needs from its worker when it is built for libFuzzer or with AddressSanitizer.
#pragma once

#include <memory>

#include "oracles/check/kernel.h"

namespace layoutfuzz {

// Loads the runtime that the supervisor has named, and gives its coverage hooks to every library
// loaded later. Null when this installation has none.
void* load_libfuzzer();

// Under AddressSanitizer, touching a gap or a margin of a tensor on the CPU becomes a crash.
// Otherwise returns `kernel` itself.
std::unique_ptr<Kernel> with_poisoned_gaps(std::unique_ptr<Kernel> kernel);

}  // namespace layoutfuzz
