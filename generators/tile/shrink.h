// Reduces a failing tile and names what matters in it. One try may cost a compile, so the passes
// propose few candidates, boldest first.
#pragma once

#include <functional>
#include <string>

#include "generators/tile/tile.h"

namespace layoutfuzz::tile {

// Of a fault that needs earlier calls. Any tile may meet it.
inline constexpr const char* kAfterAnother = "call: after_another";

using TileTest = std::function<bool(const Tile&)>;

// Never breaks a rule that `failing` keeps: that would be another bug.
Tile shrink_tile(const Tile& failing, Isa isa, const TileTest& fails);

// The rules that a shrunk tile breaks; for a canonical one, the features that it needs to fail.
std::vector<std::string> trigger_of(const Tile& minimal, Isa isa, const TileTest& fails);

// Whether a tile meets every condition of a trigger.
bool meets(const Tile& tile, Isa isa, const std::string& trigger);

}  // namespace layoutfuzz::tile
