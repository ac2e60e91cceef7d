// Reads a layout as CuTe prints it, and says what `explain` would.
#include "generators/tile/notation.h"
#include "generators/tile/rules.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  const tile::PrintedLayout printed = tile::parse_layout(input);
  const std::string text = tile::format_layout(printed.modes);
  try {
    require(tile::format_layout(tile::parse_layout(text).modes) == text, "it reads back the same");
  } catch (const InputError& error) {
    require(false, error.what());
  }
  const tile::Tile given{printed.modes, printed.swizzle.value_or(tile::parse_swizzle("none")),
                         tile::parse_major("K"), DType::kBFloat16, printed.address.value_or(0)};
  const tile::Tile nearest = nearest_canonical(given, tile::Isa::kUmma);
  require(breaches_of(nearest, tile::Isa::kUmma).empty(), "the nearest tile is canonical");
}

}  // namespace layoutfuzz
