// A tensor finding as a script that does all that a worker did: margins, poison, earlier calls.
#pragma once

#include <string>

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Throws an InputError for a finding that no script can express.
std::string full_script(const Reproducer& finding, bool as_test);

}  // namespace layoutfuzz
