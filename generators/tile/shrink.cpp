#include "generators/tile/shrink.h"

#include <algorithm>
#include <cstdlib>

#include "generators/shrink/shrinker.h"
#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "support/text.h"

namespace layoutfuzz::tile {
namespace {

using Conditions = std::vector<std::string>;

Conditions broken_rules(const Tile& tile, Isa isa) {
  Conditions conditions;
  for (const Breach& breach : breaches_of(tile, isa)) conditions.push_back(breach.condition());
  return conditions;
}

bool contains_all(const Conditions& all, const Conditions& some) {
  return std::ranges::all_of(
      some, [&](const std::string& condition) { return std::ranges::count(all, condition) != 0; });
}

Tile coalesced(Tile tile) {
  for (Mode& mode : tile.modes) mode = mode.coalesced();
  return tile;
}

Tile repacked(const Tile& tile) {
  return packed(tile, tile.modes[kModeMN].size(), tile.modes[kModeK].size());
}

// What sets a canonical tile apart from the smallest of its form.
Conditions features_of(const Tile& tile) {
  Conditions features;
  if (tile.modes[kModeMN].size() > smallest(tile).modes[kModeMN].size())
    features.emplace_back("MN: several_atoms");
  if (tile.k_bytes() > kInstructionBytes) features.emplace_back("K: several_instructions");
  if (coalesced(tile) != tile) features.emplace_back("layout: nested");
  if (coalesced(tile) != repacked(tile)) features.emplace_back("atoms: not_packed");
  if (tile.base != 0) features.emplace_back("base: not_zero");
  return features;
}

std::string major_condition(const Tile& tile) { return "major: " + format_major(tile.major); }
std::string size_condition(const Tile& tile) {
  return fmt::format("dtype: {}_bit", 8 * element_bytes(tile.dtype));
}
std::string swizzle_condition(const Tile& tile) {
  if (tile.swizzle.bits == 0) return "swizzle: none";
  return fmt::format("swizzle: {}B{}", tile.swizzle.row_bytes(),
                     tile.swizzle == kWideChunkSwizzle ? "_base32B" : "");
}
constexpr const char* kAnySwizzle = "swizzle: any_but_none";

// The same count of atoms, packed, after a change of major, swizzle or dtype.
Tile reformed(const Tile& tile, const Tile& form) {
  const std::int64_t atoms = tile.modes[kModeMN].size() / smallest(tile).modes[kModeMN].size();
  return packed(form, std::max<std::int64_t>(1, atoms) * smallest(form).modes[kModeMN].size(),
                tile.k_bytes() / element_bytes(form.dtype));
}

Complexity complexity_of(const Tile& tile, Isa isa) {
  double strides = 0;
  for (const Mode& mode : tile.modes) {
    for (const Leaf& leaf : mode.leaves()) strides += static_cast<double>(std::abs(leaf.stride));
  }
  const std::vector<DType> dtypes = operand_dtypes();
  const bool is_packed = has_known_swizzle(tile, isa) && coalesced(tile) == repacked(tile);
  return {static_cast<double>(breaches_of(tile, isa).size()),
          static_cast<double>(tile.elements()),
          static_cast<double>(std::ranges::count(format_layout(tile.modes), ',')),
          static_cast<double>(std::ranges::count(format_layout(tile.modes), '(')),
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
    shrinker_.settle([&] {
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

// Which of major, swizzle and element size a packed tile needs in order to fail. Each is varied
// alone where that is legal; where two must change at once, a third tile tells which one counted.
class FormProbe {
 public:
  FormProbe(const Tile& minimal, Isa isa, const TileTest& fails)
      : minimal_(minimal), isa_(isa), fails_(fails), form_(minimal) {}

  Conditions conditions() {
    if (form_.swizzle == kWideChunkSwizzle && !move_to_plain_swizzle())
      return {swizzle_condition(minimal_)};
    Conditions conditions;
    if (needs_major()) conditions.push_back(major_condition(minimal_));

    std::vector<Swizzle> passing = legal_swizzles(isa_, form_.major, form_.dtype);
    std::erase_if(passing, [&](const Swizzle& swizzle) {
      return swizzle == form_.swizzle || !passes(form_.major, swizzle, form_.dtype);
    });
    bool needs_size = std::ranges::any_of(std::array{k16Bit, k32Bit, k8Bit}, [&](DType dtype) {
      return dtype != form_.dtype && passes(form_.major, form_.swizzle, dtype);
    });
    if (!needs_size && form_.major == Major::kMN && wide_chunks_pass()) {
      needs_size = passes(Major::kK, form_.swizzle, k32Bit) &&
                   !passes(Major::kK, form_.swizzle, form_.dtype);
      if (!needs_size) passing.push_back(kWideChunkSwizzle);
    }
    if (!passing.empty())
      conditions.push_back(passing == std::vector{Swizzle()} ? kAnySwizzle
                                                             : swizzle_condition(minimal_));
    if (needs_size) conditions.push_back(size_condition(minimal_));
    return conditions;
  }

 private:
  static constexpr DType k8Bit = DType::kFloat8E4M3;
  static constexpr DType k16Bit = DType::kBFloat16;
  static constexpr DType k32Bit = DType::kFloat32;

  bool passes(Major major, const Swizzle& swizzle, DType dtype) const {
    const Tile other = reformed(minimal_, {{}, swizzle, major, dtype, minimal_.base});
    return other != minimal_ && breaches_of(other, isa_).empty() && !fails_(other);
  }

  bool wide_chunks_pass() const { return passes(Major::kMN, kWideChunkSwizzle, k32Bit); }

  // The swizzle of wide chunks has one legal form, so nothing in it varies alone. Goes on from a
  // form of the same major, or else of the same type, if one has the fault too.
  bool move_to_plain_swizzle() {
    form_.swizzle = {3};
    if (!passes(Major::kMN, form_.swizzle, k16Bit)) {
      form_.dtype = k16Bit;
      return true;
    }
    form_.major = Major::kK;
    return !passes(Major::kK, form_.swizzle, k32Bit) && passes(Major::kK, form_.swizzle, k16Bit);
  }

  bool needs_major() const {
    Tile other = form_;
    other.major = form_.major == Major::kK ? Major::kMN : Major::kK;
    if (can_read(other, isa_)) return passes(other.major, other.swizzle, other.dtype);
    // A 16-bit type has both majors, but the change of type must not get the credit.
    if (!passes(form_.major, form_.swizzle, k16Bit))
      return passes(other.major, other.swizzle, k16Bit);
    return wide_chunks_pass();
  }

  const Tile& minimal_;
  Isa isa_;
  const TileTest& fails_;
  Tile form_;  // Only its major, swizzle and type are used.
};

}  // namespace

Tile shrink_tile(const Tile& failing, Isa isa, const TileTest& fails) {
  return Passes(failing, isa, fails).run();
}

Conditions trigger_of(const Tile& minimal, Isa isa, const TileTest& fails) {
  Conditions conditions = broken_rules(minimal, isa);
  if (!conditions.empty()) return conditions;
  // Shrinking has already tried to undo each feature.
  conditions = features_of(minimal);
  if (minimal != repacked(minimal)) return conditions;
  for (std::string& condition : FormProbe(minimal, isa, fails).conditions())
    conditions.push_back(std::move(condition));
  return conditions;
}

bool meets(const Tile& tile, Isa isa, const std::string& trigger) {
  Conditions met = broken_rules(tile, isa);
  if (has_known_swizzle(tile, isa)) {
    for (std::string& feature : features_of(tile)) met.push_back(std::move(feature));
  }
  met.insert(met.end(), {major_condition(tile), swizzle_condition(tile), size_condition(tile)});
  if (tile.swizzle.bits != 0) met.emplace_back(kAnySwizzle);
  met.emplace_back(kAfterAnother);
  Conditions wanted;
  for (const std::string& part : split(trigger, ",")) {
    if (part.find(':') != std::string::npos) wanted.push_back(join(split(part, " "), " "));
  }
  return contains_all(met, wanted);
}

}  // namespace layoutfuzz::tile
