// Every command with every option. --help, the parser and the keys of config files all come from
// it.
#pragma once

#include "tools/cli/option.h"

namespace layoutfuzz {

// The options that a suite looks up by name.
inline constexpr const char* kRecordCommand = "record";
inline constexpr const char* kConfigOption = "--config";
inline constexpr const char* kDeadlineOption = "--deadline";
inline constexpr const char* kOpOption = "--op";
inline constexpr const char* kResumeOption = "--resume";
inline constexpr const char* kTargetOption = "--target";

const std::vector<Subcommand>& option_table();

}  // namespace layoutfuzz
