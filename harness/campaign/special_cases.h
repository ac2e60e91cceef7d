// One bug can be met first in a narrow form and later in its general one. Once a campaign has
// ended, only the general finding is kept.
#pragma once

#include <functional>

#include "reports/formats/summary.h"

namespace layoutfuzz {

// In a saved campaign, turns each finding that is a special case of another into a note, and moves
// its reproducer to special_cases/.
void set_special_cases_aside(const std::filesystem::path& folder, Summary& summary);

// What several operators' findings share when one broken thing is behind them. Empty for a finding
// that is no error or crash.
std::string common_message_of(const Reproducer& finding);

// The same for operators that never pass, and all end with one message. One finding stands for
// them, unless nothing at all could be tested. Those that are `accepted` stay.
void set_common_errors_aside(const std::filesystem::path& folder, Summary& summary,
                             const std::function<bool(const Reproducer&)>& accepted = nullptr);

}  // namespace layoutfuzz
