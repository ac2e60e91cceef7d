// What a campaign saves of each operator, beyond its counts, so that it can be resumed or merged.
#pragma once

#include <map>

#include "harness/campaign/shard.h"
#include "harness/triage/known_faults.h"

namespace layoutfuzz {

struct Checkpoint {
  std::vector<CaseRange> open;  // Cases that have not run, or whose failure is not yet triaged.
  KnownFaults known;
  std::map<std::string, std::int64_t> origins;  // The case that led to each finding, by its id.
};

Json to_json(const Checkpoint& checkpoint);
Checkpoint checkpoint_from_json(const Json& json);

}  // namespace layoutfuzz
