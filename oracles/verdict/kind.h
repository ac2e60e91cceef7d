// The kinds of finding, and their families. docs/verdicts.md explains each.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace layoutfuzz {

enum class Kind : std::uint8_t {
  kCrash,
  kTimeout,
  kError,
  kStrayWrite,
  kInputMutated,
  kWrongMetadata,
  kIndexOutOfRange,
  kStrayRead,
  kUnwrittenOutput,
  kWrongValue,
  kUnexpectedAlias,
};
inline constexpr int kKindCount = 11;

// A bug that shows several kinds together is reported as the first.
inline constexpr std::array<Kind, kKindCount> kKindsByPrecedence{
    Kind::kCrash,           Kind::kTimeout,       Kind::kError,           Kind::kStrayWrite,
    Kind::kInputMutated,    Kind::kWrongMetadata, Kind::kIndexOutOfRange, Kind::kStrayRead,
    Kind::kUnwrittenOutput, Kind::kWrongValue,    Kind::kUnexpectedAlias};
bool precedes(Kind first, Kind second);

// Which of the four kinds of wrong result a bad address shows depends on what lies there, so they
// are one family. Every other kind is a family of its own.
enum class Family : std::uint8_t {
  kCrash,
  kTimeout,
  kError,
  kStrayWrite,
  kInputMutated,
  kWrongMetadata,
  kWrongResult,
  kUnexpectedAlias,
};
inline constexpr int kFamilyCount = 8;

Family family_of(Kind kind);
// The member that says the least: kWrongValue for kWrongResult. Files name a family by it.
Kind plainest_kind(Family family);
// Whether each such failure costs a worker.
constexpr bool ends_worker(Family family) {
  return family == Family::kCrash || family == Family::kTimeout;
}

std::string name_of(Kind kind);
inline std::string name_of(Family family) { return name_of(plainest_kind(family)); }
// Both throw an InputError.
Kind parse_kind(std::string_view name);
inline Family parse_family(std::string_view name) { return family_of(parse_kind(name)); }

}  // namespace layoutfuzz
