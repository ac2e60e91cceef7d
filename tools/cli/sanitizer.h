// Replays a case under NVIDIA's compute-sanitizer, which names the instruction that went wrong.
#pragma once

#include "tools/cli/stored_case.h"

namespace layoutfuzz {

// Empty when it is not installed.
std::filesystem::path find_sanitizer();

// Each throws an InputError, or CannotTest when the sanitizer is not installed.
std::string parse_sanitizer_tool(const std::string& name);
void check_can_sanitize(const std::vector<StoredCase>& cases);

// Prints the report, and saves it in the reproducer's file under "sanitizer".
void attach_sanitizer_report(const StoredCase& stored, const TargetOptions& options,
                             const std::string& tool);

}  // namespace layoutfuzz
