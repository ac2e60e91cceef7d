#include "generators/tile/explain.h"

#include <algorithm>

#include "generators/tile/rules.h"

namespace layoutfuzz::tile {
namespace {

// The same count of atoms, packed, after a change of major, swizzle or dtype.
Tile reformed(const Tile& tile, const Tile& form) {
  const std::int64_t atoms = tile.modes[kModeMN].size() / smallest(tile).modes[kModeMN].size();
  return packed(form, std::max<std::int64_t>(1, atoms) * smallest(form).modes[kModeMN].size(),
                tile.k_bytes() / element_bytes(form.dtype));
}

// Which of major, swizzle and element size a packed tile needs in order to fail. Each is varied
// alone where that is legal; where two must change at once, a third tile tells which one counted.
class FormExplainer {
 public:
  FormExplainer(const Tile& minimal, Isa isa, const TileTest& fails)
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
      conditions.push_back(passing == std::vector{Swizzle()}
                               ? condition_on(Part::kSwizzle, Property::kAnySwizzle)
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

Conditions explain_tile(const Tile& minimal, Isa isa, const TileTest& fails) {
  Conditions conditions = broken_rules(minimal, isa);
  if (!conditions.empty()) return conditions;
  // Shrinking has already tried to undo each feature.
  conditions = features_of(minimal);
  if (minimal != repacked(minimal)) return conditions;
  for (Condition& condition : FormExplainer(minimal, isa, fails).conditions())
    conditions.push_back(std::move(condition));
  return conditions;
}

}  // namespace layoutfuzz::tile
