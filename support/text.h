// Small string helpers. fmt does the formatting.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace layoutfuzz {

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return fmt::format("{}", fmt::join(items, separator));
}

// The non-empty pieces between any of the separator characters.
std::vector<std::string> split(std::string_view text, std::string_view separators = ", \t\r\n");

std::string lowercase(std::string_view text);

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

// The start of a message's first line, with numbers blanked, so that one cause has one text.
std::string gist_of(std::string_view message);

// The shortest decimal form that reads back as the same double.
std::string shortest_decimal(double number);

// "; did you mean 'x'?" for the nearest known name, or nothing when none is near.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& known);

// FNV-1a. Stored finding ids and seeded cases depend on it, so it never changes.
std::uint64_t stable_hash(std::string_view text);

// "1 case", "2 cases"
std::string plural(std::int64_t count, std::string_view noun);

std::string first_line(std::string_view text);

}  // namespace layoutfuzz
