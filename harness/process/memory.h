// How much memory there is, and how much a worker holds.
#pragma once

#include <cstdint>
#include <string>

namespace layoutfuzz {

// Bytes for each of `jobs` workers, so that together they leave the machine or container room.
std::int64_t default_memory_limit(int jobs);
// Resident bytes that no file backs; 0 for a process that is gone.
std::int64_t private_memory_of(int pid);
// Should memory still run out, the system then ends this process before any other.
void offer_to_oom_killer(int pid);
// "512M", "4G", "1.5GiB"
std::int64_t parse_bytes(const std::string& text);

}  // namespace layoutfuzz
