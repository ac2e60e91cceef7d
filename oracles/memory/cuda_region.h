// Guarded memory from CUDA's virtual memory API. The driver is opened at run time.
#pragma once

#include "oracles/memory/region.h"

namespace layoutfuzz {

// Null when this build or the driver lacks the API.
std::shared_ptr<Region> make_cuda_region(int device, std::int64_t bytes, bool sparse);

// Null for the default one.
void* current_cuda_stream(int device);
// Whether this thread's current CUDA stream is being captured into a graph.
bool is_capturing_graph(int device);

}  // namespace layoutfuzz
