// What the supervisor asks a worker to search, or to try.
#pragma once

#include <string>
#include <vector>

#include "generators/draw/group.h"
#include "harness/protocol/board.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

// A failure of this family on a case that meets the trigger is nothing new.
struct KnownFault {
  Kind family;
  std::string trigger;
};

struct SearchRequest {
  DrawSettings draw;
  std::int64_t first = 0;
  std::int64_t last = 0;  // Exclusive.
  double seconds = 0;     // Stop early after this long.
  bool steer = false;     // Skip most cases that meet a known trigger.
  std::vector<KnownFault> known;
};

// Runs one case until it fails.
struct TrialRequest {
  bool full = false;  // Asks every opinion; otherwise only a symptom's family is sure.
  FamilySet families = ~FamilySet{0};  // Other failures do not end it.
  std::int64_t tries = 1;
  double seconds = 0;  // No try but the first starts after this long.
};

Json to_json(const TrialRequest& request);
TrialRequest trial_request_from_json(const Json& json);
Json to_json(const DrawSettings& settings);
DrawSettings draw_settings_from_json(const Json& json);
Json to_json(const SearchRequest& request);
SearchRequest search_request_from_json(const Json& json);

}  // namespace layoutfuzz
