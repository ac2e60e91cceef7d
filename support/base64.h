// Bytes as text, by RFC 4648.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace layoutfuzz {

std::string to_base64(std::span<const std::byte> bytes);
// Throws an InputError.
std::vector<std::byte> from_base64(std::string_view text);

}  // namespace layoutfuzz
