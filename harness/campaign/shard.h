// One of several parts of a campaign. Parts split on whole groups and never overlap.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace layoutfuzz {

struct CaseRange {
  std::int64_t first = 0;
  std::int64_t last = 0;  // Exclusive.
};

struct Shard {
  static constexpr int kMaxCount = 4096;

  int index = 1;  // From 1 to count.
  int count = 1;

  // This part of an operator's `cases`, or of all its cases. It may be empty.
  CaseRange share_of(const std::string& op, std::optional<std::int64_t> cases) const;
  std::string name() const;
};

// "I/N", "auto" or "auto/N". 0/N is N/N, so schedulers may count from either 0 or 1.
Shard parse_shard(const std::string& text);

}  // namespace layoutfuzz
