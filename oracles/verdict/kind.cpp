#include "oracles/verdict/kind.h"

#include "support/enum_names.h"

namespace layoutfuzz {
namespace {

constexpr std::array<std::string_view, kKindCount> kKindNames{"crash",
                                                              "timeout",
                                                              "error",
                                                              "stray_write",
                                                              "input_mutated",
                                                              "wrong_metadata",
                                                              "index_out_of_range",
                                                              "stray_read",
                                                              "unwritten_output",
                                                              "wrong_value",
                                                              "unexpected_alias"};

struct Membership {
  Kind kind;
  Family family;
};

// Each family's plainest kind comes first.
constexpr std::array<Membership, kKindCount> kMemberships{{
    {Kind::kCrash, Family::kCrash},
    {Kind::kTimeout, Family::kTimeout},
    {Kind::kError, Family::kError},
    {Kind::kStrayWrite, Family::kStrayWrite},
    {Kind::kInputMutated, Family::kInputMutated},
    {Kind::kWrongMetadata, Family::kWrongMetadata},
    {Kind::kWrongValue, Family::kWrongResult},
    {Kind::kIndexOutOfRange, Family::kWrongResult},
    {Kind::kStrayRead, Family::kWrongResult},
    {Kind::kUnwrittenOutput, Family::kWrongResult},
    {Kind::kUnexpectedAlias, Family::kUnexpectedAlias},
}};

}  // namespace

bool precedes(Kind first, Kind second) {
  return std::ranges::find(kKindsByPrecedence, first) <
         std::ranges::find(kKindsByPrecedence, second);
}

Family family_of(Kind kind) {
  return std::ranges::find(kMemberships, kind, &Membership::kind)->family;
}

Kind plainest_kind(Family family) {
  return std::ranges::find(kMemberships, family, &Membership::family)->kind;
}

std::string name_of(Kind kind) { return enum_name(kKindNames, kind); }
Kind parse_kind(std::string_view name) { return parse_enum<Kind>(kKindNames, name); }

}  // namespace layoutfuzz
