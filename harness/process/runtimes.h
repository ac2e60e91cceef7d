// The runtimes that an instrumented target needs in its workers.
#pragma once

#include <filesystem>
#include <optional>

#include "harness/process/installation.h"

namespace layoutfuzz {

// Nothing when this installation was built without libFuzzer.
std::optional<std::filesystem::path> libfuzzer_runtime();

// Names libFuzzer, and preloads AddressSanitizer for a library built with it. Throws CannotTest.
void add_runtimes(const Settings& settings, Command& command);

}  // namespace layoutfuzz
