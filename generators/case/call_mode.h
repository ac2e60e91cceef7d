// The ways of making a call other than the plain one. Under each, a right kernel gives the plain
// call's results. docs/checks.md describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace layoutfuzz {

enum class CallMode : std::uint8_t {
  kPlain,
  kSecondBackward,
  kAutotuneTrials,
  kLateInputs,
  kCudaGraph,
  kEarlyRead,
  kFakeKernel,
  kPastInt32,
};
inline constexpr int kCallModeCount = 8;

using ModeSet = std::uint32_t;
template <class... Modes>
constexpr ModeSet modes_of(Modes... modes) {
  return ((ModeSet{1} << static_cast<unsigned>(modes)) | ...);
}
inline constexpr ModeSet kStreamModes =
    modes_of(CallMode::kLateInputs, CallMode::kCudaGraph, CallMode::kEarlyRead);

std::string_view name_of(CallMode mode);
std::optional<CallMode> find_call_mode(std::string_view name);
// For people, as in "called on a side stream".
std::string_view description_of(CallMode mode);

}  // namespace layoutfuzz
