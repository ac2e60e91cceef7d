// An expression as a spec file writes it: a string to parse, a constant, or a list of either.
#pragma once

#include "generators/spec/expression.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

// Throws an InputError.
Expression expression_from(const Json& json);

}  // namespace layoutfuzz
