#include "generators/domain/tile_domain.h"

#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "generators/tile/shrink.h"
#include "generators/tile/tile_json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using tile::Tile;
using tile::tile_case_from_json;
using tile::TileCase;

class TileDomain final : public Domain {
 public:
  explicit TileDomain(tile::Isa isa) : isa_(isa) {}

  Json normalise(const Json& given) const override { return to_json(tile_case_from_json(given)); }

  Json shrink(const Json& failing, Probe& probe) const override {
    TileCase best = tile_case_from_json(failing);
    drop_earlier_tiles(best, probe);
    best.tile = shrink_tile(best.tile, isa_, test_after(best.before, probe));
    return to_json(best);
  }

  Diagnosis explain(const Json& minimal, Probe& probe) const override {
    const TileCase given = tile_case_from_json(minimal);
    std::vector<std::string> trigger =
        trigger_of(given.tile, isa_, test_after(given.before, probe));
    if (!given.before.empty()) trigger.emplace_back(tile::kAfterAnother);
    return {minimal, trigger.empty() ? std::string(kAnyInput) : join(trigger),
            plainest(minimal).value_or(Json())};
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

  bool may_meet(const Json& given, const std::string& trigger) const override {
    return meets(tile_case_from_json(given).tile, isa_, trigger);
  }

  std::int64_t size(const Json& given) const override {
    return tile_case_from_json(given).tile.elements();
  }

 private:
  static tile::TileTest test_after(const std::vector<Tile>& before, Probe& probe) {
    return [&](const Tile& candidate) { return probe.fails(to_json(TileCase{candidate, before})); };
  }

  static void drop_earlier_tiles(TileCase& best, Probe& probe) {
    for (std::ptrdiff_t span = std::ssize(best.before); span > 0; span /= 2) {
      for (std::ptrdiff_t first = 0; first + span <= std::ssize(best.before);) {
        TileCase shorter = best;
        shorter.before.erase(shorter.before.begin() + first, shorter.before.begin() + first + span);
        if (probe.fails(to_json(shorter))) {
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
