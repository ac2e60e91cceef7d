#pragma once

#include <cstring>

#include "generators/case/dtype.h"

namespace layoutfuzz {

// libstdc++ 12 compares vectors of std::byte one byte at a time.
inline bool same_bytes(const Bytes& first, const Bytes& second) {
  return first.size() == second.size() &&
         (first.empty() || std::memcmp(first.data(), second.data(), first.size()) == 0);
}

}  // namespace layoutfuzz
