// One bug can be met first in a narrow form and later in its general one. Once a campaign has
// ended, only the general finding is kept.
#pragma once

#include "reports/summary.h"

namespace layoutfuzz {

// In a saved campaign, turns each finding that is a special case of another into a note, and moves
// its reproducer to special_cases/.
void set_special_cases_aside(const std::filesystem::path& folder, Summary& summary);

}  // namespace layoutfuzz
