// Intercepts torch.empty and its relatives, and fills what PyTorch's CPU allocator gives.
#pragma once

#include "oracles/memory/framework.h"

namespace layoutfuzz {

// For this thread; null ends it.
void hook_allocations(Allocator* allocator);

}  // namespace layoutfuzz
