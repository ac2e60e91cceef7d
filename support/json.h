// Reading JSON that people wrote or edited. Every failure is an InputError that names the key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/enum_names.h"
#include "support/errors.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

inline constexpr int kMaxJsonDepth = 32;

// Accepts comments, trailing commas, CRLF and a byte-order mark (UTF-8 or UTF-16).
// Refuses duplicate keys and nesting past kMaxJsonDepth.
Json parse_json(std::string_view text);

Json read_json_file(const std::filesystem::path& path);

// Never throws: bytes that are not UTF-8, as kernels may print, are replaced.
std::string dump_json(const Json& json, int indent = -1);

// Runs `read`, prefixing any error with `place` (a file or a key).
template <class Read>
auto within(const std::string& place, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(place + ": " + std::string(message.substr(message.find("] ") + 2)));
  }
}

const Json& required(const Json& object, std::string_view key);
void refuse_unknown_keys(const Json& object, const std::vector<std::string>& known);

// A whole number within bounds. Unlike Json::get, it never truncates or wraps.
std::int64_t integer_between(const Json& json, std::int64_t low, std::int64_t high);

// A list of strings, or one string of words separated by commas or spaces.
std::vector<std::string> word_list(const Json& json);

template <class T>
T required_as(const Json& object, const std::string& key) {
  const Json& member = required(object, key);
  return within(key, [&] { return member.get<T>(); });
}

template <class T>
T optional_as(const Json& object, const std::string& key, T fallback) {
  return object.contains(key) ? required_as<T>(object, key) : std::move(fallback);
}

// Nothing where the key is absent.
template <class Enum>
std::optional<Enum> enum_from(const Json& object, const std::string& key, EnumNames names) {
  if (!object.contains(key)) return std::nullopt;
  const auto word = required_as<std::string>(object, key);
  return within(key, [&] { return parse_enum<Enum>(names, word); });
}

}  // namespace layoutfuzz
