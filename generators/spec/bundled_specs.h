// The files of generators/specs/, compiled in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace layoutfuzz {

struct SpecFile {
  std::string name;
  std::string_view text;
};

std::vector<SpecFile> bundled_specs();

}  // namespace layoutfuzz
