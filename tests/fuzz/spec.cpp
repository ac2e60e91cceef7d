// Reads a spec file, and draws and repairs calls of the operators that it defines.
#include "generators/domain/catalog.h"
#include "generators/draw/group.h"
#include "generators/draw/spec_source.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  const Json json = parse_json(input);
  constexpr int kMostOperators = 3;
  Catalog catalog;
  catalog.add_specs(json, "file");
  catalog.resolve({});
  int seen = 0;
  for (const auto& [name, definition] : catalog.definitions()) {
    if (++seen > kMostOperators) break;
    const SpecSource source(make_operator(definition));
    Group group = Group::numbered(source, {.max_elements = 32}, 5, [](Problem&) {});
    if (group.exists()) source.repair(group.variant(3));
  }
}

}  // namespace layoutfuzz
