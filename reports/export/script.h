// A finding as Python that needs only PyTorch and the kernel's own package. It fails while the bug
// exists. Each function throws an InputError for a finding that a script cannot express.
#pragma once

#include <string>

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

inline constexpr const char* kScriptOpening =
    "# Found by layoutfuzz. It fails while the bug exists.\n";

// The short script of its plan. Without one, the full script, which does all that a worker did.
std::string python_script(const Reproducer& finding);
std::string pytest_module(const Reproducer& finding);

// The comment that opens a full script, and the name of its test.
std::string script_header(const Reproducer& finding);
std::string test_name(const Reproducer& finding);
// A test that runs its own file as a script.
std::string isolated_test(const Reproducer& finding);

}  // namespace layoutfuzz
