// Guarded memory from CUDA's virtual memory API.
#pragma once

#include "oracles/memory/region.h"

namespace layoutfuzz {

// False under ROCm, and for a driver that lacks the API.
bool has_cuda_virtual_memory(int device);
std::shared_ptr<Region> make_cuda_region(int device, std::int64_t bytes, bool sparse);

}  // namespace layoutfuzz
