// SIGINT, SIGTERM and SIGHUP end a command in order: what was found is saved first.
#pragma once

#include <exception>

namespace layoutfuzz {

// Thrown by whatever is waiting for a worker once a stop has been requested.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// A later signal ends the process at once.
void catch_interruptions();
// The signal that arrived, or 0.
int interruption();

}  // namespace layoutfuzz
