#include "generators/tile/tile_json.h"

#include "generators/tile/notation.h"
#include "support/json.h"

namespace layoutfuzz::tile {
namespace {

Json tile_to_json(const Tile& tile) {
  return {{"layout", format_layout(tile.modes)},
          {"swizzle", format_swizzle(tile.swizzle)},
          {"major", format_major(tile.major)},
          {"dtype", name_of(tile.dtype)},
          {"base", tile.base}};
}

std::array<Mode, 2> parse_bare_layout(std::string_view text) {
  const PrintedLayout printed = parse_layout(text);
  if (printed.swizzle || printed.element_bits)
    throw InputError("write only shape:stride here; the rest has keys of its own");
  return printed.modes;
}

Tile tile_from_json(const Json& json) {
  const auto read = [&](const std::string& key, auto parse) {
    const auto text = required_as<std::string>(json, key);
    return within(key, [&] { return parse(text); });
  };
  return {read("layout", parse_bare_layout), read("swizzle", parse_swizzle),
          read("major", parse_major), read("dtype", parse_operand_dtype), within("base", [&] {
            return integer_between(json.value("base", Json(0)), 0, INT32_MAX);
          })};
}

}  // namespace

std::string operator_name(Isa isa) {
  return isa == Isa::kGmma ? "tile::gmma_descriptor" : "tile::umma_descriptor";
}

Isa isa_of(const Json& definition) {
  const auto name = required_as<std::string>(definition, "name");
  for (const Isa isa : {Isa::kGmma, Isa::kUmma}) {
    if (name == operator_name(isa)) return isa;
  }
  throw InputError("unknown tile operator '" + name + "'");
}

Json to_json(const TileCase& given) {
  Json json = tile_to_json(given.tile);
  for (const Tile& earlier : given.before) json["before"].push_back(tile_to_json(earlier));
  return json;
}

TileCase tile_case_from_json(const Json& json) {
  refuse_unknown_keys(json, {"layout", "swizzle", "major", "dtype", "base", "before"});
  TileCase given{tile_from_json(json), {}};
  for (const Json& earlier : optional_as<std::vector<Json>>(json, "before", {})) {
    given.before.push_back(within("before", [&] {
      refuse_unknown_keys(earlier, {"layout", "swizzle", "major", "dtype", "base"});
      return tile_from_json(earlier);
    }));
  }
  return given;
}

}  // namespace layoutfuzz::tile
