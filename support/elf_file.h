// What a shared library says about itself.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace layoutfuzz {

struct DynamicNames {
  std::vector<std::string> needed;   // Libraries, as in "libc.so.6".
  std::vector<std::string> symbols;  // Defined or not.
};

// Empty for a file that is missing, damaged or no 64-bit ELF; loading it will say which.
DynamicNames read_dynamic_names(const std::filesystem::path& library);

// Whether it was built with -g.
bool has_line_table(const std::filesystem::path& library);

}  // namespace layoutfuzz
