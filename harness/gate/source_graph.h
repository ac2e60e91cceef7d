// Which source files can reach which. Names are matched without their scope, so namesakes add
// connections.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "harness/gate/source_names.h"

namespace layoutfuzz {

// By their paths in the checkout.
using Sources = std::map<std::filesystem::path, SourceNames>;

bool is_python_source(const std::filesystem::path& file);
bool is_package_source(const std::filesystem::path& file);  // An __init__.py.
// The key of the name under which it is imported or included.
std::string module_key(const std::filesystem::path& file);
bool share_a_key(const NameKeys& some, const NameKeys& others);

// The `roots`, and what they may import, include or be linked with, at any distance.
Sources reachable_from(const std::set<std::filesystem::path>& roots, Sources sources);

struct Impact {
  std::set<std::filesystem::path> files;  // The changed ones, and those that may run their code.
  NameKeys names;                         // All under which that code can be had.
};

Impact impact_of(const std::set<std::filesystem::path>& changed, const Sources& sources);

}  // namespace layoutfuzz
