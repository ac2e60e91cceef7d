// Draws canonical tiles, and near misses that are one mutation away from them.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/tile/tile.h"

namespace layoutfuzz::tile {

struct Bounds {
  std::vector<DType> dtypes = operand_dtypes();  // Some of operand_dtypes().
  std::int64_t max_elements = INT64_MAX;         // Aimed at: no tile is less than an atom.
};

// One that every encoder must accept: any legal combination, padded or packed, however nested.
Tile draw_canonical(ChoiceSource& choices, Isa isa, const Bounds& bounds = {});
// Canonical or mutated. A mutation may leave a tile canonical: only the rules decide.
Tile draw_tile(ChoiceSource& choices, Isa isa, const Bounds& bounds = {});

}  // namespace layoutfuzz::tile
