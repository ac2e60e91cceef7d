// The conditions that a tile meets: the rules that it breaks, its features and its form.
#pragma once

#include "generators/tile/tile.h"
#include "generators/trigger/trigger.h"

namespace layoutfuzz::tile {

using Conditions = std::vector<Condition>;

// The modes come first, as in Tile::modes.
enum class Part : std::uint8_t { kMN, kK, kSwizzle, kMajor, kBase, kLayout, kAtoms };
Condition condition_on(Part part, Property property, std::int64_t number = 0);

Conditions broken_rules(const Tile& tile, Isa isa);
bool is_broken_rule(const Condition& condition);
// What sets a canonical tile apart from the smallest of its form.
Conditions features_of(const Tile& tile);
Condition major_condition(const Tile& tile);
Condition swizzle_condition(const Tile& tile);
Condition size_condition(const Tile& tile);

bool contains_all(const Conditions& all, const Conditions& some);
bool meets(const Tile& tile, Isa isa, const Trigger& trigger);

}  // namespace layoutfuzz::tile
