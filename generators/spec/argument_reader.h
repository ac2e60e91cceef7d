// Reads what a spec says of one argument.
#pragma once

#include "generators/spec/operator.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

// `op` holds the schema and the variables of `spec`. Both throw an InputError.
ArgumentSpec read_argument(const Operator& op, const Json& spec, const Parameter& parameter,
                           const Json& written);
// What stands for an argument that the spec does not list.
Json implied_spec(const Operator& op, const Parameter& parameter);

}  // namespace layoutfuzz
