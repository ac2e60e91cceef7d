#include "generators/domain/tile_domain.h"

#include "generators/tile/explain.h"
#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "generators/tile/shrink.h"
#include "generators/tile/tile_json.h"

namespace layoutfuzz {
namespace {

using tile::Tile;
using tile::tile_case_from_json;
using tile::TileCase;

class TileDomain final : public Domain {
 public:
  explicit TileDomain(tile::Isa isa) : isa_(isa) {}

  DomainKind kind() const override { return DomainKind::kTile; }
  const ProblemSource* source() const override { return nullptr; }

  // Shrinking a tile keeps the width of its dtype, which is all that an encoder sees.
  std::unique_ptr<Domain> with_dtypes(const std::vector<DType>&) const override {
    return std::make_unique<TileDomain>(isa_);
  }

  Json normalise(const Json& given) const override { return to_json(tile_case_from_json(given)); }

  Json shrink(const Json& failing, Probe& probe) const override {
    TileCase best = tile_case_from_json(failing);
    drop_earlier_tiles(best, probe);
    best.tile = shrink_tile(best.tile, isa_, [&](const Tile& candidate) {
      return fails({candidate, best.before}, probe);
    });
    return to_json(best);
  }

  Diagnosis explain(const Json& minimal, Probe& probe) const override {
    const TileCase given = tile_case_from_json(minimal);
    bool is_cut_short = false;
    tile::Conditions conditions = explain_tile(given.tile, isa_, [&](const Tile& candidate) {
      const ProbeResult result = probe.run(to_json(TileCase{candidate, given.before}));
      is_cut_short = is_cut_short || result == ProbeResult::kUnknown;
      return result == ProbeResult::kFails;
    });
    if (!given.before.empty())
      conditions.push_back({ConditionSubject::call(), Property::kAfterEarlierTile});
    return {minimal, Trigger(std::move(conditions)), plainest(minimal).value_or(Json()),
            is_cut_short};
  }

  std::optional<Json> plainest(const Json& given) const override {
    const Tile odd = tile_case_from_json(given).tile;
    Tile plain = smallest(repaired(odd, isa_));
    plain.base = 0;
    if (plain == odd) return std::nullopt;
    return to_json(TileCase{plain, {}});
  }

  // An encoder sees no memory, so there is nothing around a tile or in it to vary.
  std::vector<Json> surroundings(const Json&) const override { return {}; }
  std::vector<Json> refillings(const Json&) const override { return {}; }

  std::vector<std::string> describe(const Json& given) const override {
    const TileCase shown = tile_case_from_json(given);
    std::vector<std::string> lines;
    for (const Tile& earlier : shown.before) lines.push_back("earlier: " + format_tile(earlier));
    lines.push_back(format_tile(shown.tile));
    lines.push_back(explain_command(shown.tile, isa_));
    return lines;
  }

  bool may_meet(const Json& given, const Trigger& trigger) const override {
    return meets(tile_case_from_json(given).tile, isa_, trigger);
  }

  std::int64_t size(const Json& given) const override {
    return tile_case_from_json(given).tile.elements();
  }

 private:
  static bool fails(const TileCase& candidate, Probe& probe) {
    return probe.run(to_json(candidate)) == ProbeResult::kFails;
  }

  static void drop_earlier_tiles(TileCase& best, Probe& probe) {
    for (std::ptrdiff_t span = std::ssize(best.before); span > 0; span /= 2) {
      for (std::ptrdiff_t first = 0; first + span <= std::ssize(best.before);) {
        TileCase shorter = best;
        shorter.before.erase(shorter.before.begin() + first, shorter.before.begin() + first + span);
        if (fails(shorter, probe)) {
          best = std::move(shorter);
        } else {
          first += span;
        }
      }
    }
  }

  tile::Isa isa_;
};

}  // namespace

std::unique_ptr<Domain> make_tile_domain(const Json& definition) {
  return std::make_unique<TileDomain>(tile::isa_of(definition));
}

}  // namespace layoutfuzz
