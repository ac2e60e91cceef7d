// The exit statuses of every command.
#pragma once

#include <cstdint>

namespace layoutfuzz {

struct Summary;

enum ExitStatus : std::uint8_t { kClean = 0, kFindings = 1, kBadInput = 2, kCannotTest = 3 };

// Without findings, throws CannotTest unless all that was asked for was tested.
ExitStatus exit_status_of(const Summary& summary);

}  // namespace layoutfuzz
