// What makes a tile canonical. The rules concern addresses, so they hold however it is nested.
#pragma once

#include <string>
#include <vector>

#include "generators/tile/tile.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz::tile {

struct Breach {
  Condition condition;  // The part of the tile, and the rule.
  std::string detail;
};

// Empty for a canonical tile.
std::vector<Breach> breaches_of(const Tile& tile, Isa isa);

// Whether every encoder must take it: canonical, of whole atoms, and one dense instruction deep.
bool must_be_accepted(const Tile& tile, Isa isa);

// How a mode runs within one atom. The stride between atoms is the descriptor's to choose.
Leaf atom_run(const Tile& tile, std::size_t mode);

// The same tile with these extents, rounded up to what can be canonical, and its atoms packed. Its
// swizzle must be one that a descriptor has.
Tile packed(Tile tile, std::int64_t mn_extent, std::int64_t k_extent);
// Packed at its own extents.
Tile repacked(const Tile& tile);
// Each mode in its shortest form.
Tile coalesced(Tile tile);
// One atom, one instruction deep.
Tile smallest(const Tile& tile);

// A canonical tile with as much as possible of this one's swizzle, extents and strides.
Tile repaired(const Tile& tile, Isa isa);
// As above, unless another swizzle or major makes the layout canonical as it is.
Tile nearest_canonical(const Tile& tile, Isa isa);

}  // namespace layoutfuzz::tile
