// An argument under a spec's "objects", as the Python that builds it. In a worker,
// python/layoutfuzz/_standalone/rebuilt.py does the same.
#pragma once

#include <vector>

#include "reports/export/dependencies.h"
#include "support/json_fwd.h"

namespace layoutfuzz {

// Statements that assign it to `variable`. Throws an InputError for one that holds an argument of
// the call, or a nested instance.
std::vector<std::string> object_statements(const std::string& variable, const Json& description,
                                           const std::string& device, Dependencies& needs);

}  // namespace layoutfuzz
