// The operators that a backend says it has: a plain list, or a routing file with lines of
// `op.overload = backend`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace layoutfuzz {

struct ListedOperator {
  std::string name;
  std::string backend;  // Empty in a plain list, whose names may be patterns as for --op.
};

std::vector<ListedOperator> read_operator_list(const std::filesystem::path& file);

// Those that are routed to `backend`. Throws an InputError when there is none.
std::vector<ListedOperator> routed_to(const std::string& backend, std::vector<ListedOperator> list);

}  // namespace layoutfuzz
