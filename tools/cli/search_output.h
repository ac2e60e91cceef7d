#pragma once

#include "harness/campaign/search.h"

namespace layoutfuzz {

// Prints a search as it goes: each finding, the progress, and at its end the summary.
SearchEvents printing_events();

}  // namespace layoutfuzz
