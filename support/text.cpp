#include "support/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

namespace layoutfuzz {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  std::size_t start = text.find_first_not_of(separators);
  while (start != std::string_view::npos) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string lowercase(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

std::string gist_of(std::string_view message) {
  std::string gist;
  for (const char letter : message.substr(0, std::min<std::size_t>(message.find('\n'), 160))) {
    const bool starts_number =
        std::isdigit(static_cast<unsigned char>(letter)) != 0 &&
        (gist.empty() || std::isalnum(static_cast<unsigned char>(gist.back())) == 0);
    if (!starts_number) {
      gist += letter;
    } else if (!gist.ends_with('#')) {
      gist += '#';
    }
  }
  return gist;
}

std::string shortest_decimal(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string did_you_mean(std::string_view name, const std::vector<std::string>& known) {
  const std::string lowered = lowercase(name.substr(0, 200));
  std::size_t best = std::max<std::size_t>(3, lowered.size() / 2 + 1);
  std::string hint;
  for (const std::string& candidate : known) {
    const std::string other = lowercase(candidate);
    const bool is_shuffled = lowered != other && std::ranges::is_permutation(lowered, other);
    const std::size_t distance = edit_distance(lowered, other) - (is_shuffled ? 1 : 0);
    if (distance < best) {
      best = distance;
      hint = "; did you mean '" + candidate + "'?";
    }
  }
  return hint;
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325ULL;
  for (const char letter : text) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3ULL;
  }
  return hash;
}

std::string plural(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace layoutfuzz
