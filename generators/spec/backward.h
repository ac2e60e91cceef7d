// A spec's "backward" key derives a second operator, NAME.backward. It takes the forward arguments,
// then `wrt` (the names of those to differentiate), then a gradient for each result, and returns
// the gradients of `wrt` and of the kernel's own parameters.
// python/layoutfuzz/_standalone/backward.py runs it through autograd.
//
// Given no gradient at all, it returns the floating forward results instead, and then a boolean
// tensor that says which of them can be differentiated.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/json_fwd.h"

namespace layoutfuzz {

inline constexpr const char* kWrt = "wrt";
inline constexpr const char* kBackwardSuffix = ".backward";

inline std::string backward_name(const std::string& forward) { return forward + kBackwardSuffix; }
inline bool is_backward_name(const std::string& name) { return name.ends_with(kBackwardSuffix); }

// Both definitions are as make_operator takes them. Nothing when the spec asks for no backward.
// Unless the spec lists them, there is one gradient, which a worker shapes like the first result.
std::optional<Json> derive_backward(const Json& forward);

// Gives such a definition a gradient for each floating result that can be differentiated.
void infer_gradients(Json& backward, const std::vector<bool>& is_differentiable);

}  // namespace layoutfuzz
