// Findings and campaigns as plain text.
#pragma once

#include <filesystem>
#include <string>

#include "reports/summary.h"

namespace layoutfuzz {

// `file` is where the reproducer lies, for the replay command.
std::string describe_finding(const Reproducer& finding, const std::filesystem::path& file);
// The counts, the main notes and a line for each finding.
std::string describe_campaign(const Summary& summary);

// What qualifies a finding: flaky, interpreted, shared with native, not minimal.
std::vector<std::string> caveats_of(const Reproducer& finding);
// Quoted only where the shell needs it.
std::string shell_word(const std::string& word);
// Text from a kernel or a file, without the control characters that would command a terminal.
std::string printable(std::string text);

}  // namespace layoutfuzz
