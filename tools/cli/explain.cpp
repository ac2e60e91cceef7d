#include <algorithm>

#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "oracles/tile/descriptor.h"
#include "support/errors.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

using tile::Breach, tile::Isa, tile::PrintedLayout, tile::Tile;
using tile::kChunkBytes, tile::kInstructionBytes, tile::kModeK, tile::kModeMN, tile::kModeNames;

constexpr std::int64_t kMapRows = 16;
constexpr std::int64_t kMapColumns = 16;

DType dtype_of(const ExplainOptions& options) {
  const std::optional<std::int64_t> bits = options.printed.element_bits;
  if (!bits && !options.dtype) throw InputError("say with --dtype what the tile holds, as in bf16");
  for (const DType dtype : options.dtype ? std::vector{*options.dtype} : tile::operand_dtypes()) {
    if (!bits || *bits == 8 * element_bytes(dtype)) return dtype;
  }
  throw InputError(fmt::format("the layout has {}-bit elements, {}", *bits,
                               options.dtype ? "unlike --dtype " + name_of(*options.dtype)
                                             : "and only 8, 16 and 32 bits are supported"));
}

Tile tile_of(const ExplainOptions& options) {
  const PrintedLayout& printed = options.printed;
  if (!options.major) throw InputError("say with --major which mode is contiguous: K or MN");
  if (!printed.swizzle && !options.swizzle)
    throw InputError("say with --swizzle how the tile is swizzled, as in 3,4,3 or none");
  if (printed.swizzle && options.swizzle && printed.swizzle != options.swizzle) {
    throw InputError(fmt::format("the layout has Sw<{}>, unlike --swizzle {}",
                                 format_swizzle(*printed.swizzle),
                                 format_swizzle(*options.swizzle)));
  }
  const DType dtype = dtype_of(options);
  const std::int64_t base =
      options.base.value_or(printed.address.value_or(0)) + printed.offset * element_bytes(dtype);
  if (base < 0) throw InputError("the layout's offset puts the tile below address 0; give --base");
  return {printed.modes, printed.swizzle ? *printed.swizzle : *options.swizzle, *options.major,
          dtype, base};
}

std::string field(const std::string& label, const std::string& text) {
  return fmt::format("  {:12}{}\n", label, text);
}

// Shows one element of each 16-byte chunk, unless a chunk is broken.
std::string address_map(const Tile& tile, const std::vector<Breach>& breaches, Isa isa) {
  std::array<std::int64_t, 2> steps{1, 1};
  const auto rule_of = [](const Breach& breach) { return breach.condition.property; };
  if (std::ranges::count(breaches, Property::kBrokenChunk, rule_of) == 0)
    steps[tile.contiguous_mode()] = kChunkBytes / element_bytes(tile.dtype);
  const std::int64_t depth = tile.modes[kModeK].size();
  const std::int64_t rows = std::min(tile.modes[kModeMN].size(), kMapRows * steps[kModeMN]);
  const std::int64_t columns = std::min(depth, kMapColumns * steps[kModeK]);
  const std::vector<std::int64_t> addresses = tile.addresses();
  const Tile fixed = repaired(tile, isa);
  const std::vector<std::int64_t> wanted = fixed.addresses();
  const std::int64_t fixed_depth = fixed.modes[kModeK].size();

  std::string text =
      fmt::format("\nByte addresses{}\n  MN\\K", breaches.empty() ? "" : "; * is out of place");
  for (std::int64_t k = 0; k < columns; k += steps[kModeK]) text += fmt::format(" {:>6}", k);
  for (std::int64_t i = 0; i < rows; i += steps[kModeMN]) {
    text += fmt::format("\n{:>6}", i);
    for (std::int64_t k = 0; k < columns; k += steps[kModeK]) {
      const std::int64_t address = addresses[i * depth + k];
      const bool is_in_place = k < fixed_depth && i * fixed_depth < std::ssize(wanted) &&
                               wanted[i * fixed_depth + k] == address;
      text += fmt::format(" {:>6}", fmt::format("{}{}", is_in_place ? "" : "*", address));
    }
  }
  if (rows * columns < tile.elements())
    text += fmt::format("\n(the first {} x {} elements)", rows, columns);
  return text + "\n";
}

}  // namespace

ExitStatus explain_layout_command(const RunConfig& config) {
  const ExplainOptions& options = config.explain;
  const Tile tile = tile_of(options);
  const Isa isa = options.isa;
  const std::vector<Breach> breaches = breaches_of(tile, isa);
  std::string text =
      fmt::format("{} for {}: {}\n", breaches.empty() ? "Canonical" : "Not canonical",
                  isa == Isa::kUmma ? "UMMA" : "GMMA", format_tile(tile));
  for (const Breach& breach : breaches) {
    const std::string part = breach.condition.subject.text();
    const bool is_mode = std::ranges::count(kModeNames, part) != 0;
    text += field(is_mode ? part + " mode" : part,
                  breach.condition.property_text() + ": " + breach.detail);
  }
  const Tile nearest = nearest_canonical(tile, isa);
  if (!breaches.empty()) text += field("nearest", format_tile(nearest));
  text += field(breaches.empty() ? "descriptor" : "encoded as",
                format_descriptor(encode(nearest, isa).value(), isa));
  if (nearest.k_bytes() != kInstructionBytes) {
    text += field(
        "note",
        fmt::format(
            "K spans {} bytes and a dense instruction reads 32; an encoder may insist on that",
            nearest.k_bytes()));
  }
  if (nearest.overlaps()) text += field("note", "several elements share an address");
  if (options.map) text += address_map(tile, breaches, isa);
  print(text);
  return breaches.empty() ? kClean : kFindings;
}

}  // namespace layoutfuzz
