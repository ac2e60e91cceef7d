// A tile finding as Python that needs only the encoder's own package, not even PyTorch.
#pragma once

#include <string>

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

bool is_tile_finding(const Reproducer& finding);
// Throws an InputError for a target that a script cannot call.
std::string tile_script(const Reproducer& finding, bool as_test);

}  // namespace layoutfuzz
