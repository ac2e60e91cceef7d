// Reads a spec file, and draws and repairs calls of the operators that it defines.
#include "generators/draw/group.h"
#include "generators/spec/catalog.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(const Json& json) {
  constexpr int kMostOperators = 3;
  Catalog catalog;
  catalog.add_specs(json, "file");
  catalog.resolve({});
  int seen = 0;
  for (const auto& [name, definition] : catalog.definitions()) {
    if (++seen > kMostOperators) break;
    const Operator op = make_operator(definition);
    Group group = Group::numbered(op, {.max_elements = 32}, 5, [](Problem&) {});
    if (group.exists()) repair(op, group.variant(3));
  }
}

}  // namespace layoutfuzz
