// What the supervisor asks a worker to search.
#pragma once

#include <string>
#include <vector>

#include "generators/draw/group.h"
#include "generators/json_fwd.h"
#include "oracles/verdict/verdict.h"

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

Json to_json(const DrawSettings& settings);
DrawSettings draw_settings_from_json(const Json& json);
Json to_json(const SearchRequest& request);
SearchRequest search_request_from_json(const Json& json);

}  // namespace layoutfuzz
