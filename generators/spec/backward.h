// A spec's "backward" key derives a second operator, NAME.backward. It takes the forward arguments,
// then `wrt` (the names of those to differentiate), then a gradient for each result, and returns
// the gradients of `wrt`. python/layoutfuzz/_backward.py runs it through autograd.
#pragma once

#include <optional>
#include <string>

#include "generators/json_fwd.h"

namespace layoutfuzz {

inline std::string backward_name(const std::string& forward) { return forward + ".backward"; }

// Both definitions are as make_operator takes them. Nothing when the spec asks for no backward.
std::optional<Json> derive_backward(const Json& forward);

}  // namespace layoutfuzz
