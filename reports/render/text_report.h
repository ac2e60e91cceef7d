// Findings and campaigns as plain text.
#pragma once

#include <filesystem>
#include <string>

#include "reports/render/report.h"
#include "support/escape.h"

namespace layoutfuzz {

// `file` is where the reproducer lies, for the replay command.
std::string describe_finding(const Reproducer& finding, const std::filesystem::path& file);

enum class NoteDetail : std::uint8_t { kMain, kAll };
// The counts and the notes.
std::string describe_search(const Summary& summary, NoteDetail detail);
// Each cause, with a line for each of its findings.
std::string describe_causes(const Report& report);
// Both, as a run ends.
std::string describe_campaign(const Summary& summary);

// A line, unless every operator was tested.
std::string count_untested(const Summary& summary);

// "flaggems on cuda"
std::string describe_target(const Settings& settings);
// "9 cases of 1 operator in 0.4 s: 8 passed, 1 declined"
std::string describe_counts(const Summary& summary);
// "8 passed, 1 declined"
std::string describe_outcomes(const Tally& tally);

// A line for each entry of an environment record.
std::string describe_environment(const Json& environment);

// What a kernel does that has a finding of this kind, such as "returns a wrong value".
std::string meaning_of(Kind kind);
// Those of the verdict's symptoms that belong to this bug.
std::vector<const Symptom*> own_symptoms(const Reproducer& finding);
// "on packed copies: right; native PyTorch: right". Empty where neither was asked.
std::string describe_opinions(const Reproducer& finding);
// What qualifies a finding: flaky, interpreted, shared with native, not minimal.
std::vector<std::string> caveats_of(const Reproducer& finding);

}  // namespace layoutfuzz
