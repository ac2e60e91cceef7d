// Tile operators and their cases as a reproducer stores them.
#pragma once

#include <string>

#include "generators/tile/tile.h"
#include "support/json_fwd.h"

namespace layoutfuzz::tile {

inline constexpr std::string_view kDomainName = "tile";

std::string operator_name(Isa isa);
inline bool is_tile_operator(std::string_view name) { return name.starts_with("tile::"); }
// Of a definition from the Catalog or a reproducer. Throws an InputError.
Isa isa_of(const Json& definition);

// A tile, and the earlier tiles without which it does not fail.
struct TileCase {
  Tile tile;
  std::vector<Tile> before;
};

Json to_json(const TileCase& given);
TileCase tile_case_from_json(const Json& json);

}  // namespace layoutfuzz::tile
