// Whether a campaign tested all that was asked for. Only then does finding nothing mean anything.
#pragma once

#include <optional>
#include <string>

#include "reports/formats/summary.h"

namespace layoutfuzz {

// Throws CannotTest when nothing passed because something that the kernels depend on is broken,
// such as a compiler. The user must mend that first, even if there are findings.
void require_working_tools(const Summary& summary);

// Which of the operators that the user named were not tested, and why. Nothing if all were.
std::optional<std::string> describe_untested_names(const Summary& summary);

// Throws CannotTest, with the cause, unless the campaign finished and tested something, and every
// operator and example that the user gave.
void require_tested(const Summary& summary);

}  // namespace layoutfuzz
