#include "generators/case/call_mode.h"

#include <algorithm>
#include <array>

namespace layoutfuzz {
namespace {

struct ModeWords {
  std::string_view name;
  std::string_view description;
};

// In the order of CallMode.
constexpr std::array<ModeWords, kCallModeCount> kModeWords{{
    {"plain", ""},
    {"second_backward", "differentiated twice, with the graph retained"},
    {"autotune_trials", "called after one trial run of the autotuner"},
    {"late_inputs", "called on a side stream, on which the inputs arrive late"},
    {"cuda_graph", "captured in a CUDA graph, and replayed on these values"},
    {"early_read", "read on the caller's stream, while the kernel's own streams are slow"},
    {"fake_kernel", "each custom operator is compared with its fake kernel"},
    {"past_int32", "these values lie at the far end of tensors that are otherwise zero"},
}};

}  // namespace

std::string_view name_of(CallMode mode) { return kModeWords[static_cast<std::size_t>(mode)].name; }

std::optional<CallMode> find_call_mode(std::string_view name) {
  const auto* found = std::ranges::find(kModeWords, name, &ModeWords::name);
  if (found == kModeWords.end()) return std::nullopt;
  return static_cast<CallMode>(found - kModeWords.begin());
}

std::string_view description_of(CallMode mode) {
  return kModeWords[static_cast<std::size_t>(mode)].description;
}

}  // namespace layoutfuzz
