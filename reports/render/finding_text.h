// One finding as plain text, whole and in the parts that other formats share.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// `file` is where the reproducer lies, for the replay command.
std::string describe_finding(const Reproducer& finding, const std::filesystem::path& file);

// What a kernel does that has a finding of this kind, such as "returns a wrong value".
std::string meaning_of(Kind kind);
// Those of the verdict's symptoms that belong to this bug.
std::vector<const Symptom*> own_symptoms(const Reproducer& finding);
// "on packed copies: right; native PyTorch: right". Empty where neither was asked.
std::string describe_opinions(const Reproducer& finding);
// What qualifies a finding: flaky, interpreted, shared with native, not minimal.
std::vector<std::string> caveats_of(const Reproducer& finding);

}  // namespace layoutfuzz
