#include "generators/tile/conditions.h"

#include <algorithm>

#include "generators/tile/rules.h"

namespace layoutfuzz::tile {

Condition condition_on(Part part, Property property, std::int64_t number) {
  constexpr std::array kPartNames{"MN", "K", "swizzle", "major", "base", "layout", "atoms"};
  return {ConditionSubject::argument(kPartNames[static_cast<std::size_t>(part)]), property, number};
}

Conditions broken_rules(const Tile& tile, Isa isa) {
  Conditions conditions;
  for (const Breach& breach : breaches_of(tile, isa)) conditions.push_back(breach.condition);
  return conditions;
}

bool is_broken_rule(const Condition& condition) {
  return condition == condition_on(Part::kBase, Property::kMisaligned) ||
         (condition.property >= Property::kUnsupported &&
          condition.property <= Property::kOutOfRange);
}

Conditions features_of(const Tile& tile) {
  Conditions features;
  const auto add = [&](Part part, Property property) {
    features.push_back(condition_on(part, property));
  };
  if (tile.modes[kModeMN].size() > smallest(tile).modes[kModeMN].size())
    add(Part::kMN, Property::kSeveralAtoms);
  if (tile.k_bytes() > kInstructionBytes) add(Part::kK, Property::kSeveralInstructions);
  if (coalesced(tile) != tile) add(Part::kLayout, Property::kNested);
  if (coalesced(tile) != repacked(tile)) add(Part::kAtoms, Property::kNotPacked);
  if (tile.base != 0) add(Part::kBase, Property::kNotZero);
  return features;
}

Condition major_condition(const Tile& tile) {
  return condition_on(Part::kMajor,
                      tile.major == Major::kK ? Property::kMajorK : Property::kMajorMN);
}

Condition swizzle_condition(const Tile& tile) {
  if (tile.swizzle.bits == 0) return condition_on(Part::kSwizzle, Property::kNoSwizzle);
  const Property property = tile.swizzle == kWideChunkSwizzle ? Property::kWideChunkSwizzleBytes
                                                              : Property::kSwizzleBytes;
  return condition_on(Part::kSwizzle, property, tile.swizzle.row_bytes());
}

Condition size_condition(const Tile& tile) {
  return {ConditionSubject::dtype(), Property::kElementBits, 8 * element_bytes(tile.dtype)};
}

bool contains_all(const Conditions& all, const Conditions& some) {
  return std::ranges::all_of(
      some, [&](const Condition& condition) { return std::ranges::count(all, condition) != 0; });
}

bool meets(const Tile& tile, Isa isa, const Trigger& trigger) {
  Conditions met = broken_rules(tile, isa);
  if (has_known_swizzle(tile, isa)) {
    for (Condition& feature : features_of(tile)) met.push_back(std::move(feature));
  }
  met.insert(met.end(), {major_condition(tile), swizzle_condition(tile), size_condition(tile)});
  if (tile.swizzle.bits != 0) met.push_back(condition_on(Part::kSwizzle, Property::kAnySwizzle));
  met.push_back({ConditionSubject::call(), Property::kAfterEarlierTile});  // Any tile may be.
  return contains_all(met, trigger.conditions());
}

}  // namespace layoutfuzz::tile
