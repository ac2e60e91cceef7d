// Converts between an enum and the names that files give its members.
#pragma once

#include <algorithm>
#include <span>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {

// A name for each member, in the order of their declaration.
using EnumNames = std::span<const std::string_view>;

template <class Enum>
std::string enum_name(EnumNames names, Enum member) {
  return std::string(names[static_cast<std::size_t>(member)]);
}

// Throws an InputError.
template <class Enum>
Enum parse_enum(EnumNames names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError(fmt::format("'{}' is not one of {}", name.substr(0, 60), join(names)));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace layoutfuzz
