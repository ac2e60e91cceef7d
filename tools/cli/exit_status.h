// What a campaign's end means to whoever started it. Status 0 says that all that was asked for was
// tested.
#pragma once

#include "reports/formats/summary.h"

namespace layoutfuzz {

// Throws CannotTest when nothing passed because of one broken thing. An error that came before it
// is still a finding, but not what the user must mend first.
void require_working_tools(const Summary& summary);

// Throws CannotTest, with the cause, unless the campaign finished and tested something, and every
// operator and example that the user gave.
void require_tested(const Summary& summary);

// Findings outrank anything else that was not tested.
int exit_status_of(const Summary& summary);

}  // namespace layoutfuzz
