// A finding as Python that needs only PyTorch and the kernel's own package. It fails while the bug
// exists. Each function throws an InputError for a finding that a script cannot express.
#pragma once

#include <string>

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

std::string python_script(const Reproducer& finding);
std::string pytest_module(const Reproducer& finding);

// The comment that opens a script, and the name of its test.
std::string script_header(const Reproducer& finding);
std::string test_name(const Reproducer& finding);

// "stray_read in aten::argmin (dim 0: not_power_of_two)", on one line.
std::string title_of(const Reproducer& finding);

}  // namespace layoutfuzz
