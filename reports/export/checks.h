// The part of an exported script that makes the call and asserts that the bug is absent.
#pragma once

#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "reports/export/dependencies.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Whether it touches unmapped memory, which a script has to provide.
bool faults_on_memory(const Reproducer& finding);

// The body of `check(kernel)`, after it has set `args` and `kwargs`.
std::string check_statements(const Reproducer& finding, const Operator& op, const Call& call,
                             Dependencies& needs);

}  // namespace layoutfuzz
