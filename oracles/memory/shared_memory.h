// A GPU's shared memory keeps what the last kernel left in it. A kernel that lacks a barrier then
// reads the right values whenever a case runs twice, and could be neither shrunk nor confirmed.
#pragma once

#include <c10/core/Device.h>

#include <cstdint>

namespace layoutfuzz {

// Queues a fill of every multiprocessor's shared memory. Does nothing except on NVIDIA GPUs.
void poison_shared_memory(c10::Device device, std::uint8_t byte);

}  // namespace layoutfuzz
