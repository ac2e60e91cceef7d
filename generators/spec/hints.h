// What an existing call says to an Evaluator, so that a spec gives that call or the nearest to it.
#pragma once

#include <map>
#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

// By argument name; a tensor stands for its shape, "<name>.dtype" for its dtype, and
// "<name>.values" for the whole numbers of a vector whose spec gives them.
using Hints = std::map<std::string, Value, std::less<>>;
inline constexpr const char* kValuesSuffix = ".values";
Hints hints_of(const Operator& op, const Call& call);
// Asks for this shape in the operator's first tensor; for two of it, if that is a list.
Hints hints_for_shape(const Operator& op, const Dims& shape);

}  // namespace layoutfuzz
