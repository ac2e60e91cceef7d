// The Tester of tile operators: the candidate is a descriptor encoder.
#pragma once

#include "harness/worker/workbench.h"

namespace layoutfuzz {

std::unique_ptr<Tester> make_tile_tester(Workbench& bench, const Json& definition);

}  // namespace layoutfuzz
