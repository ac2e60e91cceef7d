// A campaign as plain text: its counts, notes, causes and environment.
#pragma once

#include <string>

#include "reports/render/report.h"
#include "support/escape.h"

namespace layoutfuzz {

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

}  // namespace layoutfuzz
