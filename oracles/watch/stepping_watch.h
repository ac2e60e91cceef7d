// Watches machine code on the CPU. The tensors' pages are protected, so each access faults; it is
// noted, and then runs as a single step. Only the first address of a vector access is seen, unless
// it is a store that changes bytes past its storage.
#pragma once

#include <memory>

#include "oracles/check/executor.h"
#include "oracles/watch/watch.h"

namespace layoutfuzz {

// Null unless this is x86-64, and some library that may hold a kernel has line information.
std::unique_ptr<Watch> make_stepping_watch(Executor& executor);

}  // namespace layoutfuzz
