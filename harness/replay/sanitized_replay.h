// `replay --sanitize`: a stored case under compute-sanitizer.
#pragma once

#include "harness/replay/stored_case.h"

namespace layoutfuzz {

// Throws an InputError, or CannotTest when the sanitizer is not installed.
void check_can_sanitize(const std::vector<StoredCase>& cases);

// Returns the sanitizer's report.
std::string replay_sanitized(StoredCase stored, const TargetOptions& options,
                             const std::string& tool, const Notify& notify);

// Under "sanitizer". The file's other keys keep their values.
void save_sanitizer_report(const std::filesystem::path& file, const std::string& tool,
                           const std::string& report);

}  // namespace layoutfuzz
