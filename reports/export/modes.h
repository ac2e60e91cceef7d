// How a script makes a call in its mode.
#pragma once

#include "generators/spec/operator.h"
#include "reports/export/dependencies.h"

namespace layoutfuzz {

// An expression that is called in place of `kernel`. Not for an enlarged call.
std::string kernel_in_mode(const std::string& kernel, CallMode mode, Dependencies& needs);

// The whole check of an enlarged call, given `kernel`, `args` and `kwargs`.
std::vector<std::string> enlargement_statements(const Operator& op, const Call& call,
                                                Dependencies& needs);

}  // namespace layoutfuzz
