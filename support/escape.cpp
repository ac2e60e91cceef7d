#include "support/escape.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cstdint>

#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::uint32_t kBroken = 0xFFFF;

struct Character {
  std::uint32_t code;
  std::size_t bytes;
};

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

Character first_character(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned code = 0;
  if (is_continuation(text[0]) || !rapidjson::UTF8<>::Decode(stream, &code)) return {kBroken, 1};
  return {code, stream.Tell()};
}

bool is_harmless(std::uint32_t code) {
  const auto between = [&](std::uint32_t low, std::uint32_t high) {
    return code >= low && code <= high;
  };
  if (code < 0x20) return code == '\n' || code == '\t';
  return !between(0x7F, 0x9F) && !between(0x2028, 0x202E) && !between(0x2066, 0x2069) &&
         !between(0xFFFE, kBroken);
}

// Longer than any run of backticks in the text.
std::string fence_for(const std::string& text, std::size_t least) {
  std::size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string fence(least, '`');
  return fence;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    clean += is_harmless(code) ? text.substr(0, bytes) : "?";
    text.remove_prefix(bytes);
  }
  return clean;
}

std::string shortened(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return printable(text);
  while (limit > 0 && is_continuation(text[limit])) --limit;
  return printable(text.substr(0, limit)) + "...";
}

std::string one_line(std::string_view text, std::size_t limit) {
  return replace_all(replace_all(shortened(text, limit), "\n", " "), "\t", " ");
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=:,./@").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + replace_all(printable(word), "'", "'\\''") + "'";
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  const std::string line = text.empty() ? " " : one_line(text);
  const std::string fence = fence_for(line, 1);
  const std::string padding = fence.size() > 1 ? " " : "";
  return fence + padding + line + padding + fence;
}

std::string markdown_cell(std::string_view text) {
  // Renderers disagree on whether a backslash can escape the one that escapes a bar.
  return replace_all(replace_all(markdown_code(text), "\\|", "\\ |"), "|", "\\|");
}

std::string markdown_block(std::string_view text, std::string_view language) {
  const std::string clean = printable(text);
  const std::string fence = fence_for(clean, 3);
  return fmt::format("{}{}\n{}{}{}\n", fence, language, clean, clean.ends_with('\n') ? "" : "\n",
                     fence);
}

std::string markdown_folded(std::string_view title, std::string_view markdown) {
  return fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", title, markdown);
}

std::string python_string(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    if (code == '"' || code == '\\') literal += '\\';
    if (code >= 0x20 && code < 0x7F) {
      literal += text[0];
    } else {
      literal += code > 0xFFFF ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(bytes);
  }
  return literal + "\"";
}

bool is_python_name(std::string_view text) {
  static const std::vector<std::string> keywords = split(
      "False None True and as assert async await break class continue def del elif else except "
      "finally for from global if import in is lambda nonlocal not or pass raise return try while "
      "with yield __debug__");
  const auto is_part = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_part) && std::ranges::count(keywords, text) == 0;
}

bool is_dotted_name(std::string_view text) {
  const std::vector<std::string> parts = split(text, ".");
  return !text.empty() && join(parts, ".") == text && std::ranges::all_of(parts, is_python_name);
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return done == 0 ? std::move(text) : replaced.append(text, done);
}

}  // namespace layoutfuzz
