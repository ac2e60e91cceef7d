// The part of an exported script that makes the call and asserts what the finding denies.
#pragma once

#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Whether the finding is of this family, or shows it as part of the same bug.
bool shows_family(const Reproducer& finding, Kind family);

// Whether it touches unmapped memory, which a script has to provide.
bool faults_on_memory(const Reproducer& finding);

// Defines `check(kernel)`, which takes its arguments from `make_inputs()`.
std::string check_function(const Reproducer& finding, const Operator& op, const Call& call);

}  // namespace layoutfuzz
