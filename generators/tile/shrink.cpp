#include "generators/tile/shrink.h"

#include <algorithm>
#include <cstdlib>

#include "generators/shrink/shrinker.h"
#include "generators/tile/conditions.h"
#include "generators/tile/rules.h"

namespace layoutfuzz::tile {
namespace {

int count_tuples(const Mode& mode) {
  int count = mode.parts.empty() ? 0 : 1;
  for (const Mode& part : mode.parts) count += count_tuples(part);
  return count;
}

Complexity complexity_of(const Tile& tile, Isa isa) {
  const Mode whole{{}, {tile.modes[kModeMN], tile.modes[kModeK]}};
  double strides = 0;
  for (const Leaf& leaf : whole.leaves()) strides += static_cast<double>(std::abs(leaf.stride));
  const std::vector<DType> dtypes = operand_dtypes();
  const bool is_packed = has_known_swizzle(tile, isa) && coalesced(tile) == repacked(tile);
  return {static_cast<double>(breaches_of(tile, isa).size()),
          static_cast<double>(tile.elements()),
          static_cast<double>(whole.leaves().size()),
          static_cast<double>(count_tuples(whole)),
          is_packed ? 0 : strides,
          static_cast<double>(tile.base),
          static_cast<double>(std::ranges::find(dtypes, tile.dtype) - dtypes.begin())};
}

class Passes {
 public:
  Passes(const Tile& failing, Isa isa, const TileTest& fails)
      : isa_(isa),
        shrinker_(
            failing, [isa](const Tile& tile) { return complexity_of(tile, isa); }, fails) {}

  Tile run() {
    const Tile canonical = repaired(best(), isa_);
    if (!offer(at_base(smallest(canonical), 0))) offer(canonical);
    shrinker_.repeat_until_stable([&] {
      if (!offer(at_base(coalesced(best()), 0))) offer(coalesced(best()));
      lower_base();
      if (has_known_swizzle(best(), isa_)) replace_modes();
      for (const std::size_t mode : {kModeMN, kModeK}) shrink_leaves(mode);
      simplify_dtype();
    });
    return best();
  }

 private:
  const Tile& best() const { return shrinker_.best(); }

  static Tile at_base(Tile tile, std::int64_t base) {
    tile.base = base;
    return tile;
  }

  // A reproducer should stay a tile that somebody might write: no thinner than an instruction
  // reads, and free of overlap.
  bool offer(const Tile& candidate) {
    const bool is_plausible =
        candidate.elements() <= kMaxElements &&
        candidate.k_bytes() >= std::min(kInstructionBytes, best().k_bytes()) &&
        candidate.modes[kModeMN].size() >= std::min<std::int64_t>(8, best().modes[kModeMN].size());
    return is_plausible &&
           contains_all(broken_rules(best(), isa_), broken_rules(candidate, isa_)) &&
           (!candidate.overlaps() || best().overlaps()) && shrinker_.consider(candidate);
  }

  void lower_base() {
    if (offer(at_base(best(), 0)) || offer(at_base(best(), best().base % 1024))) return;
    while (offer(at_base(best(), best().base / 2048 * 1024))) {
    }
  }

  void replace_modes() {
    offer(repacked(best()));
    for (const std::size_t mode : {kModeMN, kModeK}) {
      for (const Tile& donor : {smallest(best()), repacked(best())}) {
        Tile candidate = best();
        candidate.modes[mode] = donor.modes[mode];
        offer(candidate);
      }
    }
  }

  bool offer_leaf(std::size_t mode, std::size_t index, Leaf leaf) {
    Tile candidate = best();
    Leaves leaves = candidate.modes[mode].leaves();
    leaves[index] = leaf;
    if (leaf.size == 1) leaves.erase(leaves.begin() + static_cast<std::ptrdiff_t>(index));
    candidate.modes[mode] = Mode::flat(leaves);
    return leaf.size > 0 && offer(candidate);
  }

  void shrink_leaves(std::size_t mode) {
    const std::int64_t atom = best().swizzle.atom_bytes() / element_bytes(best().dtype);
    const std::int64_t run = atom_run(best(), mode).size;
    for (std::size_t index = best().modes[mode].leaves().size(); index-- > 0;) {
      const auto [size, stride] = best().modes[mode].leaves()[index];
      const Leaves simpler{{1, stride},
                           {2, stride},
                           {2 * run, stride},
                           {size / 2, stride},
                           {size, atom + stride % atom},
                           {size, stride / (2 * atom) * atom + stride % atom},
                           {size, stride / 2}};
      for (const Leaf& leaf : simpler) {
        if (offer_leaf(mode, index, leaf)) break;
      }
    }
  }

  void simplify_dtype() {
    Tile candidate = best();
    candidate.dtype = *std::ranges::find(dtypes_, element_bytes(best().dtype), element_bytes);
    offer(candidate);
  }

  Isa isa_;
  Shrinker<Tile> shrinker_;
  std::vector<DType> dtypes_ = operand_dtypes();
};

}  // namespace

Tile shrink_tile(const Tile& failing, Isa isa, const TileTest& fails) {
  return Passes(failing, isa, fails).run();
}

}  // namespace layoutfuzz::tile
