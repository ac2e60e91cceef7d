// A site as a reproducer stores it.
#pragma once

#include "oracles/verdict/site.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

Json to_json(const Site& site);
Site site_from_json(const Json& json);

// Adds the lines around it, and cuts the path that a worker gave to what holds on other machines:
// relative to the installed packages, or else to the working directory.
void make_portable(Site& site);

}  // namespace layoutfuzz
