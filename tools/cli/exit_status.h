// What a campaign's end means to whoever started it. Status 0 says that all that was asked for was
// tested.
#pragma once

#include "reports/summary.h"

namespace layoutfuzz {

// Throws CannotTest, with the cause, unless the campaign finished and tested something, and every
// operator that the user named.
void require_tested(const Summary& summary);

// Findings outrank what was not tested.
int exit_status_of(const Summary& summary);

}  // namespace layoutfuzz
