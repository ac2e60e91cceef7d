// --deadline: a limit on the wall clock, with everything included. Without one, time never ends.
#pragma once

#include <cstdint>
#include <optional>

#include "support/errors.h"

namespace layoutfuzz {

// Thrown by whatever would wait for a worker once the deadline has passed.
struct OutOfTime : CannotTest {
  OutOfTime() : CannotTest("the deadline passed before the search could begin") {}
};

// Each ends a little before the next, so that what is in hand can still be named and confirmed.
enum class Stage : std::uint8_t { kSearching, kExplaining, kEverything };

// Counts from the start of the program, and is shared by the targets of a suite.
void start_deadline(std::optional<double> seconds);
// For a suite, before each target. One with a deadline of its own counts it from now.
void begin_turn(int turns_left, bool has_own_deadline);

double seconds_left(Stage stage = Stage::kEverything);
// Of this target's share.
double deadline_seconds();

}  // namespace layoutfuzz
