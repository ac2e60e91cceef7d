// The parts of a `lib:FILE[:VARIANT]` target, which both the supervisor and a worker need.
#pragma once

#include <filesystem>
#include <string>

#include "generators/errors.h"

namespace layoutfuzz {

struct LibraryName {
  std::string file;
  std::string variant;
};

inline LibraryName parse_library_name(const std::string& target) {
  const std::string rest = target.substr(target.find(':') + 1);
  if (rest.empty()) throw InputError("'lib:' needs a file, as in lib:build/libkernels.so");
  const std::size_t colon = rest.find_last_of(":/");
  std::error_code ignored;
  if (colon == std::string::npos || rest[colon] == '/' || std::filesystem::exists(rest, ignored))
    return {rest, ""};
  return {rest.substr(0, colon), rest.substr(colon + 1)};
}

}  // namespace layoutfuzz
