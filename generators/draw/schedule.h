// Which cases make the costly checks. These come early and then thin out, so that a slow kernel
// meets each within seconds, and a fast one keeps its speed.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/draw/settings.h"

namespace layoutfuzz {

// A problem of its own, in place of one variant of a group.
enum class Outsize : std::uint8_t { kNone, kPastInt32, kLargeDims, kLongDim };
inline constexpr int kOutsizeCount = 4;

Outsize outsize_of(const DrawSettings& settings, std::int64_t case_number);

// True with that chance in an operator's first groups, and ever less often later.
bool is_due(std::int64_t group, int percent, ChoiceSource& choices);

// Never kPastInt32.
CallMode draw_mode(const Operator& op, const Checks& checks, std::int64_t group,
                   std::int64_t variant, ChoiceSource& choices);

}  // namespace layoutfuzz
