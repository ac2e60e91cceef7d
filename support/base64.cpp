#include "support/base64.h"

#include <array>
#include <cstdint>

#include "support/errors.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::string to_base64(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  std::size_t at = 0;
  std::uint32_t bits = 0;
  unsigned count = 0;
  for (const std::byte byte : bytes) {
    bits = bits << 8U | std::to_integer<std::uint32_t>(byte);
    for (count += 8; count >= 6;) text[at++] = kBase64Digits[bits >> (count -= 6) & 63U];
  }
  if (count > 0) text[at] = kBase64Digits[bits << (6 - count) & 63U];
  return text;
}

std::vector<std::byte> from_base64(std::string_view text) {
  std::array<std::uint8_t, 256> digit_after{};  // 0 for what is no digit.
  for (std::uint8_t i = 0; i < 64; ++i) digit_after[std::uint8_t(kBase64Digits[i])] = i + 1;
  std::vector<std::byte> bytes;
  bytes.reserve(text.size() / 4 * 3);
  std::uint32_t bits = 0;
  unsigned count = 0;
  for (const char letter : text.substr(0, text.find_last_not_of('=') + 1)) {
    if (digit_after[std::uint8_t(letter)] == 0) throw InputError("expected base64");
    bits = bits << 6U | (digit_after[std::uint8_t(letter)] - 1U);
    count += 6;
    if (count >= 8) bytes.push_back(static_cast<std::byte>(bits >> (count -= 8)));
  }
  return bytes;
}

}  // namespace layoutfuzz
