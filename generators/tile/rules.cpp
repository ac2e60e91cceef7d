#include "generators/tile/rules.h"

#include <algorithm>

#include "generators/tile/conditions.h"
#include "generators/tile/notation.h"
#include "support/text.h"

namespace layoutfuzz::tile {
namespace {

// Swizzled K-major descriptors have no stride along K.
bool is_confined(const Tile& tile, std::size_t mode) {
  return mode == kModeK && tile.major == Major::kK && tile.swizzle.bits != 0;
}

std::int64_t round_up(std::int64_t number, std::int64_t unit) {
  return (number + unit - 1) / unit * unit;
}

// Whole atoms; or, along the contiguous mode, whole chunks of a single atom.
std::int64_t extent_unit(const Tile& tile, std::size_t mode, std::int64_t extent) {
  const Leaf run = atom_run(tile, mode);
  const bool is_within_row = mode == tile.contiguous_mode() && extent <= run.size;
  return is_within_row ? kChunkBytes / element_bytes(tile.dtype) : run.size;
}

std::int64_t highest_address(const Tile& tile) {
  std::int64_t reach = 0;
  for (const Mode& mode : tile.modes) reach += std::ranges::max(mode.offsets());
  return tile.base + reach * element_bytes(tile.dtype);
}

void check_mode(const Tile& tile, std::size_t mode, std::vector<Breach>& breaches) {
  const auto breach = [&](Property rule, const std::string& detail) {
    breaches.push_back({condition_on(static_cast<Part>(mode), rule), detail});
  };
  const std::vector<std::int64_t> offsets = tile.modes[mode].offsets();
  const std::int64_t extent = std::ssize(offsets);
  const std::int64_t bytes = element_bytes(tile.dtype);
  const Leaf run = atom_run(tile, mode);

  if (is_confined(tile, mode) && extent > run.size) {
    breach(Property::kWiderThanSwizzle,
           fmt::format("K spans {} bytes, but one descriptor reaches only "
                       "along one {}-byte row; slice K, or swizzle wider",
                       extent * bytes, tile.swizzle.row_bytes()));
  } else if (const std::int64_t unit = extent_unit(tile, mode, extent); extent % unit != 0) {
    breach(Property::kRemainder,
           fmt::format("the extent {} is not a multiple of {}", extent, unit));
  }
  for (std::int64_t i = 1; i < std::min(extent, run.size); ++i) {
    if (offsets[i] == i * run.stride) continue;
    if (mode != tile.contiguous_mode()) {
      breach(Property::kRowStride,
             fmt::format("the {} rows of an atom must lie {} elements ({} bytes) "
                         "apart, but row {} is at offset {}, not {}",
                         run.size, run.stride, tile.swizzle.row_bytes(), i, offsets[i],
                         i * run.stride));
    } else {
      breach(i * bytes < kChunkBytes ? Property::kBrokenChunk : Property::kChunkStride,
             fmt::format(
                 "a row of up to {} elements must be contiguous, but element {} is at offset {}",
                 run.size, i, offsets[i]));
    }
    break;
  }
  if (extent <= run.size || is_confined(tile, mode)) return;

  const std::int64_t step = offsets[run.size];
  for (std::int64_t i = run.size; i < extent; ++i) {
    const std::int64_t wanted = i / run.size * step + offsets[i % run.size];
    if (offsets[i] == wanted) continue;
    breach(Property::kUnevenAtoms,
           fmt::format("a descriptor has one stride between atoms, here {}, so coordinate {} must "
                       "be at offset {}, not {} (CUTLASS calls this a \"profile failure\")",
                       step, i, wanted, offsets[i]));
    break;
  }
  if (step < 0) {
    breach(Property::kNegativeStride,
           fmt::format("atoms lie {} elements apart, but the fields are unsigned", step));
  } else if (step * bytes >= kAddressSpace) {
    breach(Property::kStrideOverflow,
           fmt::format("atoms lie {} bytes apart, but the field holds {} at most", step * bytes,
                       kAddressSpace - kChunkBytes));
  } else if (step * bytes % kChunkBytes != 0) {
    breach(Property::kMisalignedStride,
           fmt::format("atoms lie {} bytes apart, not a multiple of 16", step * bytes));
  }
}

void check_base(const Tile& tile, std::vector<Breach>& breaches) {
  // Instructions advance along a row by moving the start, so that much is no misalignment.
  const Swizzle& swizzle = tile.swizzle;
  const std::int64_t used = tile.modes[tile.contiguous_mode()].size() * element_bytes(tile.dtype);
  const std::int64_t slack = std::max<std::int64_t>(0, swizzle.row_bytes() - used);
  if (tile.base % kChunkBytes != 0) {
    breaches.push_back({condition_on(Part::kBase, Property::kMisaligned),
                        fmt::format("{} is not a multiple of 16", tile.base)});
  } else if (swizzle.bits != 0 && tile.base % swizzle.atom_bytes() > slack) {
    breaches.push_back(
        {condition_on(Part::kBase, Property::kOffPattern),
         fmt::format("the swizzle repeats every {} bytes, and the tile starts {} bytes into it",
                     swizzle.atom_bytes(), tile.base % swizzle.atom_bytes())});
  }
  const bool has_overflow = std::ranges::any_of(breaches, [](const Breach& breach) {
    return breach.condition.property == Property::kStrideOverflow;
  });
  if (!has_overflow && highest_address(tile) >= kAddressSpace) {
    breaches.push_back({condition_on(Part::kBase, Property::kOutOfRange),
                        fmt::format("the tile reaches byte {}, but a descriptor addresses only {}",
                                    highest_address(tile), kAddressSpace)});
  }
}

Breach combination_breach(const Tile& tile, Isa isa) {
  if (isa == Isa::kGmma)
    return {condition_on(Part::kMajor, Property::kUnsupported),
            "wgmma reads only 16-bit types MN-major"};
  return {condition_on(Part::kSwizzle, Property::kIllegalCombination),
          fmt::format(
              "tcgen05.mma reads {}-bit types MN-major {} <{}>, the 128B swizzle of 32B atomicity",
              8 * element_bytes(tile.dtype),
              tile.swizzle == kWideChunkSwizzle ? "with any swizzle but" : "only with",
              format_swizzle(kWideChunkSwizzle))};
}

// The legal swizzle most like the tile's own. Its major must have one.
Swizzle closest_legal_swizzle(const Tile& tile, Isa isa) {
  const std::vector<Swizzle> legal = legal_swizzles(isa, tile.major, tile.dtype);
  const Swizzle plain{std::min(tile.swizzle.bits, 3)};
  const bool keeps_bits =
      tile.swizzle != kWideChunkSwizzle && std::ranges::count(legal, plain) != 0;
  return keeps_bits ? plain : legal.back();
}

Mode mode_of_atoms(const Leaf& run, std::int64_t extent, std::int64_t step) {
  const std::int64_t inner = std::min(extent, run.size);
  return Mode::flat({{inner, run.stride}, {extent / inner, step}}).coalesced();
}

bool is_sound(const Tile& tile, Isa isa) {
  return breaches_of(tile, isa).empty() && !tile.overlaps();
}

}  // namespace

Leaf atom_run(const Tile& tile, std::size_t mode) {
  const std::int64_t row = tile.swizzle.row_bytes() / element_bytes(tile.dtype);
  return mode == tile.contiguous_mode() ? Leaf{row, 1} : Leaf{tile.swizzle.rows(), row};
}

std::vector<Breach> breaches_of(const Tile& tile, Isa isa) {
  if (!has_known_swizzle(tile, isa)) {
    std::vector<std::string> known;
    for (const Swizzle& each : swizzles_of(isa, tile.major))
      known.push_back("<" + format_swizzle(each) + ">");
    return {{condition_on(Part::kSwizzle, Property::kUnsupported),
             fmt::format("{}-major descriptors have only {}, which act on byte addresses",
                         format_major(tile.major), join(known))}};
  }
  std::vector<Breach> breaches;
  if (!can_read(tile, isa)) breaches.push_back(combination_breach(tile, isa));
  check_mode(tile, kModeMN, breaches);
  check_mode(tile, kModeK, breaches);
  check_base(tile, breaches);
  return breaches;
}

bool must_be_accepted(const Tile& tile, Isa isa) {
  if (tile.k_bytes() != kInstructionBytes || !breaches_of(tile, isa).empty()) return false;
  const std::int64_t extent = tile.modes[kModeMN].size();
  return extent % atom_run(tile, kModeMN).size == 0 && extent % 8 == 0;
}

Tile packed(Tile tile, std::int64_t mn_extent, std::int64_t k_extent) {
  std::int64_t step = tile.swizzle.atom_bytes() / element_bytes(tile.dtype);
  for (const std::size_t mode : {kModeMN, kModeK}) {
    const Leaf run = atom_run(tile, mode);
    std::int64_t extent = mode == kModeMN ? mn_extent : k_extent;
    if (is_confined(tile, mode)) extent = std::min(extent, run.size);
    extent = round_up(extent, extent_unit(tile, mode, extent));
    tile.modes[mode] = mode_of_atoms(run, extent, step);
    step *= round_up(extent, run.size) / run.size;
  }
  return tile;
}

Tile repacked(const Tile& tile) {
  return packed(tile, tile.modes[kModeMN].size(), tile.modes[kModeK].size());
}

Tile coalesced(Tile tile) {
  for (Mode& mode : tile.modes) mode = mode.coalesced();
  return tile;
}

Tile smallest(const Tile& tile) {
  return packed(tile, std::max<std::int64_t>(8, atom_run(tile, kModeMN).size),
                kInstructionBytes / element_bytes(tile.dtype));
}

Tile repaired(const Tile& tile, Isa isa) {
  if (breaches_of(tile, isa).empty()) return tile;
  Tile form = tile;
  if (legal_swizzles(isa, form.major, form.dtype).empty()) form.major = Major::kK;
  if (!can_read(form, isa)) form.swizzle = closest_legal_swizzle(form, isa);
  form.base %= kAddressSpace;
  form.base -= form.base % (form.swizzle.bits == 0 ? kChunkBytes : form.swizzle.atom_bytes());
  if (breaches_of(form, isa).empty()) return form;

  std::array extents{tile.modes[kModeMN].size(), tile.modes[kModeK].size()};
  Tile tight = packed(form, extents[kModeMN], extents[kModeK]);
  // Keep the given strides between atoms: both, or else either.
  for (const unsigned kept : {3U, 1U, 2U}) {
    Tile candidate = tight;
    for (const std::size_t mode : {kModeMN, kModeK}) {
      const Leaf run = atom_run(form, mode);
      const std::vector<std::int64_t> offsets = tile.modes[mode].offsets();
      if ((kept >> mode & 1U) == 0 || std::ssize(offsets) <= run.size) continue;
      if (offsets[run.size] * element_bytes(tile.dtype) % form.swizzle.atom_bytes() == 0)
        candidate.modes[mode] = mode_of_atoms(run, tight.modes[mode].size(), offsets[run.size]);
    }
    if (is_sound(candidate, isa)) return candidate;
  }
  if (highest_address(tight) >= kAddressSpace) tight.base = 0;
  while (highest_address(tight) >= kAddressSpace) {
    *std::ranges::max_element(extents) /= 2;
    tight = packed(tight, extents[kModeMN], extents[kModeK]);
  }
  return tight;
}

Tile nearest_canonical(const Tile& tile, Isa isa) {
  if (breaches_of(tile, isa).empty()) return tile;
  // A misplaced base is no reason to change anything else.
  if (Tile moved = repaired(tile, isa); moved.modes == tile.modes && moved.swizzle == tile.swizzle)
    return moved;
  Tile other = tile;
  for (const Major major : {tile.major, tile.major == Major::kK ? Major::kMN : Major::kK}) {
    other.major = major;
    for (const Swizzle& swizzle : legal_swizzles(isa, major, tile.dtype)) {
      other.swizzle = swizzle;
      if (is_sound(other, isa)) return other;
    }
  }
  return repaired(tile, isa);
}

}  // namespace layoutfuzz::tile
