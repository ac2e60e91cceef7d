#include "tools/libfuzzer/constants.h"

#include <algorithm>
#include <array>
#include <utility>

namespace layoutfuzz {
namespace {

constexpr std::uint64_t kLeastRare = 5;  // The generator draws smaller numbers all the time.

// A kernel's own threads may write it too, so it has no size to keep. 0 marks a free slot.
std::array<std::uint16_t, 127> pending;
std::vector<Constant> known;

void record(std::uint64_t constant, std::uint64_t value) {
  if (constant != value && constant >= kLeastRare && constant <= UINT16_MAX)
    pending[constant % pending.size()] = constant;
}

}  // namespace

void credit_constants(const FuzzerInput& input) {
  for (const std::uint16_t value : std::exchange(pending, {})) {
    if (value == 0) continue;
    const auto found = std::ranges::find(known, value, &Constant::value);
    (found == known.end() ? known.emplace_back() : *found) = {value, input};
  }
}

const std::vector<Constant>& constants() { return known; }

}  // namespace layoutfuzz

// These hooks replace two of libFuzzer's own. Each must end in a jump to its twin, since the return
// address names the comparison.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void __sanitizer_cov_trace_cmp4(std::uint32_t, std::uint32_t);
void __sanitizer_cov_trace_cmp8(std::uint64_t, std::uint64_t);

void __sanitizer_cov_trace_const_cmp4(std::uint32_t constant, std::uint32_t value) {
  layoutfuzz::record(constant, value);
  __sanitizer_cov_trace_cmp4(constant, value);
}

void __sanitizer_cov_trace_const_cmp8(std::uint64_t constant, std::uint64_t value) {
  layoutfuzz::record(constant, value);
  __sanitizer_cov_trace_cmp8(constant, value);
}
}
// NOLINTEND(bugprone-reserved-identifier)
