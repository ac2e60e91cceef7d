#include "generators/tile/draw.h"

#include <algorithm>

#include "generators/tile/rules.h"

namespace layoutfuzz::tile {
namespace {

// Leaves room in the address space for a mutation and a base.
constexpr std::int64_t kMaxPaddedBytes = kAddressSpace / 4;

// A tile in the making. Each mode starts as two leaves: within an atom, and between atoms.
class Draft {
 public:
  Draft(ChoiceSource& choices, Isa isa, const Bounds& bounds) : choices_(choices), isa_(isa) {
    tile_.dtype = choices.pick(bounds.dtypes);
    if (can_transpose() && choices.percent(55)) tile_.major = Major::kMN;
    tile_.swizzle = choices.pick(legal_swizzles(isa, tile_.major, tile_.dtype));
    draw_extents(bounds.max_elements);
    draw_atom_strides();
    draw_base();
  }

  void mutate() {
    using Mutation = void (Draft::*)();
    const auto mutation = choices_.pick<Mutation>(
        {&Draft::spread_elements, &Draft::shuffle_elements, &Draft::spread_rows,
         &Draft::leave_remainder, &Draft::nest_atoms, &Draft::nudge_atoms, &Draft::overflow_stride,
         &Draft::deepen, &Draft::change_swizzle, &Draft::change_major, &Draft::nudge_base});
    (this->*mutation)();
  }

  Tile finish() {
    for (const std::size_t mode : {kModeMN, kModeK}) tile_.modes[mode] = spell(modes_[mode]);
    return tile_;
  }

 private:
  std::int64_t bytes() const { return element_bytes(tile_.dtype); }
  std::int64_t chunk() const { return kChunkBytes / bytes(); }
  bool can_transpose() const { return !legal_swizzles(isa_, Major::kMN, tile_.dtype).empty(); }
  Leaves& contiguous() { return modes_[tile_.contiguous_mode()]; }
  Leaves& strided() { return modes_[1 - tile_.contiguous_mode()]; }

  // A mode that has at least `count` atoms, grown if need be. Only MN can grow.
  Leaves& mode_with_atoms(std::int64_t count) {
    if (modes_[kModeK][1].size >= count && choices_.percent(40)) return modes_[kModeK];
    if (modes_[kModeMN][1].size < count) {
      modes_[kModeMN][1].size = count;
      draw_atom_strides();
    }
    return modes_[kModeMN];
  }

  void draw_extents(std::int64_t max_elements) {
    const std::int64_t depth = kInstructionBytes / bytes();
    const Leaf across = atom_run(tile_, kModeMN);
    const Leaf along = atom_run(tile_, kModeK);
    const std::int64_t wanted = choices_.percent(25) ? 8 * choices_.between(1, 32)
                                                     : choices_.pick({8, 16, 32, 64, 128, 256});
    const std::int64_t unit = std::max<std::int64_t>(8, across.size);
    const std::int64_t extent =
        std::max(unit, std::min(wanted, max_elements / depth) / unit * unit);
    const std::int64_t inner = std::min(depth, along.size);
    modes_ = {Leaves{across, {extent / across.size}},
              Leaves{{inner, along.stride}, {depth / inner}}};
  }

  void draw_atom_strides() {
    const std::size_t first = choices_.percent(50) ? kModeK : kModeMN;
    const std::int64_t atom = tile_.swizzle.atom_bytes() / bytes();
    std::int64_t remaining = modes_[kModeMN][1].size * modes_[kModeK][1].size;
    std::int64_t step = atom;
    for (const std::size_t mode : {first, 1 - first}) {
      const std::int64_t padded = step + atom * choices_.weighted({6, 2, 1, 1});
      if (padded * remaining * bytes() <= kMaxPaddedBytes) step = padded;
      Leaf& atoms = modes_[mode][1];
      atoms.stride = step;
      step *= atoms.size;
      remaining /= atoms.size;
    }
  }

  void draw_base() {
    tile_.base = 1024 * (choices_.percent(30) ? choices_.below(160) : choices_.below(4));
    // A later instruction along the same rows.
    const std::int64_t slots = tile_.swizzle.row_bytes() / kInstructionBytes;
    if (tile_.major == Major::kK && choices_.percent(30))
      tile_.base += kInstructionBytes * choices_.below(slots);
  }

  // Splits a leaf after `inner` coordinates, which keeps its offsets.
  static void split(Leaves& leaves, std::size_t index, std::int64_t inner) {
    const Leaf whole = leaves[index];
    leaves[index].size = inner;
    leaves.insert(leaves.begin() + static_cast<std::ptrdiff_t>(index) + 1,
                  {whole.size / inner, whole.stride * inner});
  }

  void spread_elements() {
    Leaves& leaves = contiguous();
    const bool between_chunks = leaves[0].size > chunk() && choices_.percent(35);
    if (between_chunks) split(leaves, 0, chunk());
    leaves[between_chunks ? 1 : 0].stride *= choices_.pick({2, 2, 4, 3, 0});
  }

  void shuffle_elements() {
    Leaves& leaves = contiguous();
    split(leaves, 0, std::min(leaves[0].size, choices_.pick({chunk(), 2 * chunk()})));
    split(leaves, 0, 2);
    std::swap(leaves[0], leaves[1]);
  }

  void spread_rows() {
    Leaves& leaves = strided();
    const std::int64_t hole = choices_.pick<std::int64_t>({chunk(), leaves[0].stride, 1});
    const bool is_uniform = leaves[1].stride == leaves[0].size * leaves[0].stride;
    leaves[0].stride += hole;
    if (is_uniform) leaves[1].stride = leaves[0].size * leaves[0].stride;
  }

  void leave_remainder() {
    Leaves& leaves = modes_[choices_.percent(30) ? kModeK : kModeMN];
    const std::int64_t inner = leaves[0].size;
    leaves = {{choices_.pick({inner + inner / 2, inner / 2, inner - 1}), leaves[0].stride}};
  }

  void nest_atoms() {
    Leaves& leaves = mode_with_atoms(4);
    leaves[1].size -= leaves[1].size % 2;
    split(leaves, 1, 2);
    if (choices_.percent(40)) return std::swap(leaves[1].stride, leaves[2].stride);
    leaves[2].stride *= 2;
  }

  void nudge_atoms() {
    Leaves& leaves = mode_with_atoms(2);
    leaves[1].stride += choices_.pick<std::int64_t>({chunk() / 2, 1, chunk(), 8 * chunk()});
  }

  void overflow_stride() {
    Leaf& atoms = mode_with_atoms(2)[1];
    const std::int64_t limit = kAddressSpace / bytes();
    atoms.stride = choices_.pick({limit, limit + atoms.stride, 4 * limit});
  }

  // Twice the K, as a sparse instruction reads, with a gap between the halves or without.
  void deepen() {
    Leaves& leaves = modes_[kModeK];
    const bool is_confined = tile_.major == Major::kK && tile_.swizzle.bits != 0;
    if (is_confined && tile_.swizzle.row_bytes() == kInstructionBytes) return spread_elements();
    leaves[is_confined ? 0 : 1].size *= 2;
    draw_atom_strides();
    tile_.base -= tile_.base % tile_.swizzle.atom_bytes();
    if (choices_.percent(40)) return;
    const std::size_t index = is_confined ? 0 : 1;
    split(leaves, index, leaves[index].size / 2);
    leaves[index + 1].stride *= 2;
  }

  void change_swizzle() {
    std::vector<Swizzle> others = swizzles_of(isa_, Major::kK);
    others.insert(others.end(), {kWideChunkSwizzle, {3, 3, 3}, {3, 4, 4}, {4, 4, 4}, {1, 5, 2}});
    std::erase(others, tile_.swizzle);
    tile_.swizzle = choices_.pick(others);
  }

  void change_major() {
    if (!can_transpose()) return change_swizzle();
    tile_.major = tile_.major == Major::kK ? Major::kMN : Major::kK;
  }

  void nudge_base() { tile_.base += choices_.pick<std::int64_t>({8, bytes(), 16, 128, 384}); }

  // One of the many ways to write the same offsets.
  Mode spell(Leaves leaves) {
    const int style = choices_.weighted({5, 3, 2});
    if (style == 0) return Mode::flat(leaves).coalesced();
    if (style == 1) return Mode::flat(leaves);
    leaves = Mode::flat(leaves).coalesced().leaves();
    const std::size_t index = choices_.below(std::ssize(leaves));
    const std::int64_t inner = choices_.pick({2, 4, 8, 3});
    if (leaves[index].size % inner != 0) return Mode::flat(leaves);
    split(leaves, index, inner);
    if (leaves.size() == 2 || choices_.percent(50)) return Mode::flat(leaves);
    return {{},
            {Mode::flat({leaves[0], leaves[1]}), Mode::flat({leaves.begin() + 2, leaves.end()})}};
  }

  ChoiceSource& choices_;
  Isa isa_;
  Tile tile_;
  std::array<Leaves, 2> modes_;
};

}  // namespace

Tile draw_canonical(ChoiceSource& choices, Isa isa, const Bounds& bounds) {
  return Draft(choices, isa, bounds).finish();
}

Tile draw_tile(ChoiceSource& choices, Isa isa, const Bounds& bounds) {
  Draft draft(choices, isa, bounds);
  if (choices.percent(60)) draft.mutate();
  return draft.finish();
}

}  // namespace layoutfuzz::tile
