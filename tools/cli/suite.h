// Runs a command under --config: once for each target of the file, as if each had been typed.
#pragma once

#include <optional>

#include "tools/cli/command_line.h"

namespace layoutfuzz {

// The exit status, or nothing when the words name no config file. Findings outrank a target that
// could not be tested, and that outranks a clean one.
std::optional<int> run_suite(const CommandLine& command_line, int argc, char** argv);

}  // namespace layoutfuzz
