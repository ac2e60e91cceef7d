// Reduces a failing tile. One try may cost a compile, so the passes propose few candidates, boldest
// first.
#pragma once

#include <functional>

#include "generators/tile/tile.h"

namespace layoutfuzz::tile {

using TileTest = std::function<bool(const Tile&)>;

// Never breaks a rule that `failing` keeps: that would be another bug.
Tile shrink_tile(const Tile& failing, Isa isa, const TileTest& fails);

}  // namespace layoutfuzz::tile
