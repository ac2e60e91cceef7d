// Reads single fields of a spec. Each throws an InputError that names the key.
#pragma once

#include <optional>

#include "generators/spec/operator.h"
#include "support/json.h"

namespace layoutfuzz {

// It may use only the names that `op` has so far.
Expression checked_expression(const Operator& op, const std::string& key, const Json& json);
// The same for a member of an object. None where it is absent.
Expression optional_expression(const Operator& op, const Json& object, const std::string& key);

void expect_tensor(const Operator& op, const std::string& key, const std::string& name);

}  // namespace layoutfuzz
