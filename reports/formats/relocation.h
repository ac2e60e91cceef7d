// A reproducer names its code by paths that held where and when it was found. This finds that code
// again from another working directory, and after the repository has moved.
#pragma once

#include <filesystem>

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Adds the working directory to the environment, if the settings name code of the user's.
void record_directory(const Settings& settings, Json& environment);

// Rewrites the paths that do not hold here: of the target, the reference, the imports and
// PYTHONPATH. `file` is where the reproducer lies. What cannot be found stays as it is.
void relocate(Reproducer& reproducer, const std::filesystem::path& file);

// The folders of PYTHONPATH that lay in the run's working directory, relative to that. A script
// that searches them first tests the checkout that it is run in, on any machine.
std::vector<std::string> relative_search_path(const Reproducer& reproducer);

}  // namespace layoutfuzz
