#include "oracles/tile/descriptor.h"

#include <algorithm>

#include "generators/tile/notation.h"
#include "support/text.h"

namespace layoutfuzz::tile {
namespace {

struct Field {
  unsigned first;
  unsigned width;

  std::uint64_t mask() const { return (std::uint64_t{1} << width) - 1; }
  std::int64_t of(std::uint64_t bits) const {
    return static_cast<std::int64_t>(bits >> first & mask());
  }
  std::uint64_t holding(std::int64_t value) const {
    return (static_cast<std::uint64_t>(value) & mask()) << first;
  }
};

constexpr Field kStart{0, 14};
constexpr Field kLeadingOffset{16, 14};
constexpr Field kStrideOffset{32, 14};
constexpr Field kVersion{46, 3};
constexpr Field kBaseOffset{49, 3};
constexpr Field kAbsoluteLeading{52, 1};
constexpr Field kSwizzleMode{61, 3};

constexpr std::array<std::optional<Swizzle>, 8> kSwizzleModes{
    Swizzle{0}, kWideChunkSwizzle, Swizzle{3}, std::nullopt,
    Swizzle{2}, std::nullopt,      Swizzle{1}, std::nullopt};

// The offset of a coordinate before swizzling. The two modes' offsets add up.
std::int64_t offset_along(const Descriptor& fields, const Tile& operand, std::size_t mode,
                          std::int64_t coordinate) {
  const std::int64_t width = fields.swizzle.row_bytes();
  const std::int64_t rows = fields.swizzle.rows();
  const bool is_swizzled = fields.swizzle.bits != 0;
  const bool is_exchanged = operand.major == Major::kMN && !is_swizzled;
  if (mode != operand.contiguous_mode()) {
    const std::int64_t step = is_exchanged ? fields.leading_offset : fields.stride_offset;
    return coordinate % rows * width + coordinate / rows * step;
  }
  const std::int64_t byte = coordinate * element_bytes(operand.dtype);
  if (operand.major == Major::kK && is_swizzled) return byte;
  return byte % width +
         byte / width * (is_exchanged ? fields.stride_offset : fields.leading_offset);
}

// The value of a stride field that suits the first coordinate to depend on it. CUTLASS leaves 1 in
// a field that nothing depends on.
std::int64_t solve_for(std::int64_t Descriptor::*field, const Tile& tile) {
  const Descriptor without{.swizzle = tile.swizzle};
  Descriptor with = without;
  with.*field = 1;
  for (const std::size_t mode : {kModeMN, kModeK}) {
    const std::vector<std::int64_t> offsets = tile.modes[mode].offsets();
    for (std::int64_t i = 0; i < std::ssize(offsets); ++i) {
      if (offset_along(with, tile, mode, i) != offset_along(without, tile, mode, i))
        return offsets[i] * element_bytes(tile.dtype) / kChunkBytes;
    }
  }
  return 1;
}

}  // namespace

Descriptor decode(std::uint64_t bits, Isa isa) {
  Descriptor fields{.start = kStart.of(bits) * kChunkBytes,
                    .leading_offset = kLeadingOffset.of(bits) * kChunkBytes,
                    .stride_offset = kStrideOffset.of(bits) * kChunkBytes};
  const bool is_umma = isa == Isa::kUmma;
  const std::int64_t mode = kSwizzleMode.of(bits) & (is_umma ? 7 : 6);
  fields.swizzle = kSwizzleModes[mode].value_or(Swizzle());
  if (!kSwizzleModes[mode]) fields.defect = fmt::format("the swizzle mode {} is reserved", mode);
  if (is_umma && kVersion.of(bits) != 1)
    fields.defect = fmt::format("bits 46 to 48 hold {}, not 1", kVersion.of(bits));
  if (kBaseOffset.of(bits) != 0 && fields.swizzle.bits != 0) fields.unmodelled = "a base offset";
  if (is_umma && kAbsoluteLeading.of(bits) != 0) fields.unmodelled = "an absolute LBO";
  return fields;
}

std::vector<std::int64_t> addresses_read(const Descriptor& descriptor, const Tile& operand) {
  const std::int64_t rows = operand.modes[kModeMN].size();
  std::vector<std::int64_t> columns(operand.modes[kModeK].size());
  for (std::int64_t k = 0; k < std::ssize(columns); ++k)
    columns[k] = offset_along(descriptor, operand, kModeK, k);
  std::vector<std::int64_t> all;
  all.reserve(operand.elements());
  for (std::int64_t i = 0; i < rows; ++i) {
    const std::int64_t row = descriptor.start + offset_along(descriptor, operand, kModeMN, i);
    for (const std::int64_t column : columns) all.push_back(descriptor.swizzle(row + column));
  }
  return all;
}

std::optional<std::uint64_t> encode(const Tile& tile, Isa isa) {
  if (!can_read(tile, isa)) return std::nullopt;
  const auto mode = std::ranges::find(kSwizzleModes, std::optional(tile.swizzle));
  const std::uint64_t bits = kStart.holding(tile.base / kChunkBytes) |
                             kLeadingOffset.holding(solve_for(&Descriptor::leading_offset, tile)) |
                             kStrideOffset.holding(solve_for(&Descriptor::stride_offset, tile)) |
                             kVersion.holding(isa == Isa::kUmma ? 1 : 0) |
                             kSwizzleMode.holding(mode - kSwizzleModes.begin());
  if (addresses_read(decode(bits, isa), tile) != tile.addresses()) return std::nullopt;
  return bits;
}

std::string format_descriptor(std::uint64_t bits, Isa isa) {
  const Descriptor fields = decode(bits, isa);
  return fmt::format("0x{:016x} (start {}, LBO {}, SBO {}, Sw<{}>)", bits, fields.start,
                     fields.leading_offset, fields.stride_offset, format_swizzle(fields.swizzle));
}

}  // namespace layoutfuzz::tile
