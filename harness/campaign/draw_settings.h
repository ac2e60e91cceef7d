// Fits what a campaign draws to what its target and device can do.
#pragma once

#include "harness/campaign/search.h"

namespace layoutfuzz {

inline constexpr std::int64_t kLargeBytes = std::int64_t{9} << 30;  // Of a view under --large.

DrawSettings draw_settings_for(const OpenTarget& target, const SearchOptions& options,
                               const std::vector<Subject>& subjects);

// Those that were asked for or are on by default, and that this target cannot have.
std::vector<Note> checks_that_are_off(const OpenTarget& target, const DrawSettings& draw,
                                      const std::vector<Subject>& subjects);

}  // namespace layoutfuzz
