// What the names in a spec's expressions may stand for.
#pragma once

#include <string_view>

#include "generators/spec/operator.h"

namespace layoutfuzz {

inline constexpr const char* kDTypeSuffix = ".dtype";

// The parameter whose dtype "<name>.dtype" is, or null.
const Parameter* dtype_owner(const Operator& op, std::string_view name);
// A name that starts with a capital needs no definition: it is a free size.
bool is_implicit_size(std::string_view name);

// Throws an InputError for an unknown name or function, or a wrong number of arguments.
void check_names(const Operator& op, const Expression& expression);

}  // namespace layoutfuzz
