// A suite as it is saved: a campaign in DIR/NAME for each target, and DIR/targets.json, which also
// names those that have none.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "reports/formats/summary.h"

namespace layoutfuzz {

inline constexpr const char* kTargetsFile = "targets.json";

// By each target's name, why it has no campaign, should it have none.
void save_targets(const std::filesystem::path& folder,
                  const std::map<std::string, std::string>& obstacles);

// The campaign in the folder, or else all those of the suite there as one. Its operators then go
// by Reproducer::label.
Summary load_campaign_or_suite(const std::filesystem::path& folder);

}  // namespace layoutfuzz
