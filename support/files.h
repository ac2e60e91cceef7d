// Writing what users keep.
#pragma once

#include <filesystem>
#include <string>

#include "support/json_fwd.h"

namespace layoutfuzz {

// Either the old file or the whole new one is there afterwards, whatever happens.
// Throws an InputError that names the cause, such as a full disk.
void write_atomically(const std::filesystem::path& path, const std::string& text);

// Indented, but with short objects and lists of plain values on one line, so that people can read
// and edit it.
std::string pretty_json(const Json& json);

// Refuses a file that a later layoutfuzz wrote.
void check_format_version(const Json& json, int newest_known);

}  // namespace layoutfuzz
