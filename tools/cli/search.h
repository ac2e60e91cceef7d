// Runs a campaign for a command, and prints it as it goes.
#pragma once

#include "tools/cli/choice.h"

namespace layoutfuzz {

// Prints each finding as it is confirmed. `earlier` are findings from elsewhere, to be saved with
// the campaign's own.
Summary run_search(OpenTarget& target, const SearchOptions& options, Choice choice,
                   const std::vector<Reproducer>& earlier);

}  // namespace layoutfuzz
