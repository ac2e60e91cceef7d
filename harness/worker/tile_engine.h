// The Engine of tile operators: the candidate is a descriptor encoder.
#pragma once

#include "harness/worker/workbench.h"

namespace layoutfuzz {

std::unique_ptr<Engine> make_tile_engine(Workbench& bench, const Json& definition);

}  // namespace layoutfuzz
