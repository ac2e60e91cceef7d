// The operators that a backend says it has: a plain list, or a routing file with lines of
// `op.overload = backend`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/process/survey.h"

namespace layoutfuzz {

struct ListedOperator {
  std::string name;
  std::string backend;  // Empty in a plain list, whose names may be patterns as for --op.
};

std::vector<ListedOperator> read_operator_list(const std::filesystem::path& file);

// Those that are routed to `backend`. Throws an InputError when there is none.
std::vector<ListedOperator> routed_to(const std::string& backend, std::vector<ListedOperator> list);

struct Listing {
  std::vector<std::string> unknown;  // Names that no operator of the target has.
  // Those of a plain list are the user's choice. A routing file only says what the target has.
  NamedOperators named;
  bool is_routing = false;
};

// Narrows what the target offers to the list, and says which of its names cannot be fuzzed.
Listing offer_only(const std::vector<ListedOperator>& list, Survey& survey);

}  // namespace layoutfuzz
