// Names what matters in a shrunk tile.
#pragma once

#include "generators/tile/conditions.h"
#include "generators/tile/shrink.h"

namespace layoutfuzz::tile {

// The rules that it breaks; for a canonical tile, the features and form that it needs to fail. A
// part of the form is dropped only when `fails` is true of a tile without it.
Conditions explain_tile(const Tile& minimal, Isa isa, const TileTest& fails);

}  // namespace layoutfuzz::tile
