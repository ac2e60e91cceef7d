// Draws from a user's spec as it is loaded, so that a mistake which only evaluation shows, such as
// an index past a shape's rank, is reported with its file and before any worker searches.
#pragma once

#include "generators/spec/operator.h"

namespace layoutfuzz {

// Throws an InputError that names the key.
void dry_run_spec(const Operator& op);

}  // namespace layoutfuzz
