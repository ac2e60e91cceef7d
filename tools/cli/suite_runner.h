#pragma once

#include "tools/cli/suite.h"

namespace layoutfuzz {

// Runs the command for each target in turn. Bad input outranks findings, those a target that could
// not be tested, and that a clean one.
ExitStatus run_suite(const Subcommand& command, const std::vector<SuiteRun>& runs);

}  // namespace layoutfuzz
