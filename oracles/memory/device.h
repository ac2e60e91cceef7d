// Names one device. It is plain data, so that it can cross any interface.
#pragma once

#include <cstdint>

namespace layoutfuzz {

struct Device {
  // PyTorch's own numbers. Its other types may occur too.
  enum class Type : std::int8_t { kCpu = 0, kCuda = 1, kXpu = 12, kVendor = 20 };
  Type type = Type::kCpu;
  std::int8_t index = -1;  // Negative for the CPU, and for whichever device of a type is current.

  bool is_cpu() const { return type == Type::kCpu; }
  bool is_cuda() const { return type == Type::kCuda; }
  bool operator==(const Device&) const = default;
};

}  // namespace layoutfuzz
