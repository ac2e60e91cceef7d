// A parser may refuse its input with an InputError. Anything else that goes wrong is a bug.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "support/json.h"

namespace layoutfuzz {

// Each fuzzer defines it.
void exercise(std::string_view input);

// For a parser that reads files. `name` is relative to a folder that lasts as long as the process.
std::filesystem::path write_scratch_file(const std::filesystem::path& name, std::string_view bytes);

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

}  // namespace layoutfuzz
