// How a case's flat arguments become the call that a Python kernel takes: objects are built, and
// hidden arguments are dropped. python/layoutfuzz/_standalone/bound.py carries it out.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/json_fwd.h"

namespace layoutfuzz {

// A JSON object, or empty where the kernel takes the arguments as they are. Throws an InputError.
std::string read_binding(const Json& spec);

// The modules that calling the spec's operator imports, by its "callable", "imports" and "objects".
std::vector<std::string> modules_of(const Json& spec);

// Replaces the targets that a spec names: its callable, its reference and its builders.
void for_each_named_code(Json& spec, const std::function<std::string(const std::string&)>& replace);

// The spec with the seed of its builders as a hidden argument, if it has a builder.
Json with_builder_seed(Json spec);
inline constexpr const char* kBuilderSeed = "builder_seed";

}  // namespace layoutfuzz
