// An encoder must encode a tile exactly or refuse it, and must not refuse a canonical one.
#pragma once

#include "generators/tile/tile.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz::tile {

// Compares addresses, never fields: a field that no element depends on may hold anything.
// To accept an illegal combination is neither a pass nor a fault.
Verdict judge_descriptor(const Tile& tile, Isa isa, std::uint64_t bits);
// A refusal that passes has a reason, which tells it from an exact encoding.
Verdict judge_refusal(const Tile& tile, Isa isa, const Ending& refusal);

}  // namespace layoutfuzz::tile
