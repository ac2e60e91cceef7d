#include "harness/campaign/checkpoint.h"

namespace layoutfuzz {

Json to_json(const Checkpoint& checkpoint) {
  Json json = checkpoint.known.save();
  Json& open = json["open"] = Json::array();
  for (const CaseRange& range : checkpoint.open) open.push_back({range.first, range.last});
  if (!checkpoint.origins.empty()) json["origins"] = checkpoint.origins;
  return json;
}

Checkpoint checkpoint_from_json(const Json& json) {
  Checkpoint checkpoint{.known = KnownFaults::restore(json)};
  std::int64_t reached = 0;
  for (const Json& range : required(json, "open")) {
    const std::int64_t first = integer_between(range.at(0), reached, INT64_MAX / 2);
    reached = integer_between(range.at(1), first, INT64_MAX / 2);
    checkpoint.open.push_back({first, reached});
  }
  if (json.contains("origins"))
    checkpoint.origins = required_as<decltype(checkpoint.origins)>(json, "origins");
  return checkpoint;
}

}  // namespace layoutfuzz
