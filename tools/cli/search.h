// Runs a campaign for a command, and prints it as it goes.
#pragma once

#include "tools/cli/search_options.h"

namespace layoutfuzz {

std::vector<Subject> choose_subjects(const OpenTarget& target, const SearchOptions& options);

// Prints each finding as it is confirmed.
Summary run_search(OpenTarget& target, const SearchOptions& options);
// `earlier` are findings from elsewhere, to be saved with the campaign's own.
Summary run_search(OpenTarget& target, const SearchOptions& options, std::vector<Subject> subjects,
                   const std::vector<Reproducer>& earlier);

// By the Contract. Throws CannotTest when no case was really tested.
int exit_status_of(const Summary& summary);

}  // namespace layoutfuzz
