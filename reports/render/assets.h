// Text files that are built into the program; reports/CMakeLists.txt lists them.
#pragma once

#include <string_view>

namespace layoutfuzz {

// By file name, without its folder. Empty for an unknown one.
std::string_view asset(std::string_view name);

}  // namespace layoutfuzz
