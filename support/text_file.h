// The one reader of files that users write.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace layoutfuzz {

// Throws an InputError that names the file and the cause. A pipe is read to its end.
std::string read_file_bytes(const std::filesystem::path& path);

// From UTF-8, UTF-16 or UTF-32 to UTF-8, with "\n" for every line end and no byte-order mark.
// Invalid UTF-8 is passed on: it may well be in a comment.
std::string decode_text(std::string_view bytes);

std::string read_text_file(const std::filesystem::path& path);

}  // namespace layoutfuzz
