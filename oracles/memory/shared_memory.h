// A GPU's shared memory keeps what the last kernel left in it. A kernel that lacks a barrier then
// reads the right values whenever a case runs twice, and could be neither shrunk nor confirmed.
#pragma once

#include <cstdint>

#include "oracles/memory/device.h"

namespace layoutfuzz {

// Queues a fill of every multiprocessor's shared memory. Does nothing except on NVIDIA GPUs.
void poison_shared_memory(Device device, std::uint8_t byte);

}  // namespace layoutfuzz
