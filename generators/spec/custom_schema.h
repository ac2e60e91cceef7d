// The schema of a custom operator, which only its spec describes.
#pragma once

#include "generators/spec/schema.h"

namespace layoutfuzz {

// `arguments` is the spec's "args". Throws an InputError.
Schema schema_from_spec(const std::string& name, const Json& arguments);

}  // namespace layoutfuzz
