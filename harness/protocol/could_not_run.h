#pragma once

namespace layoutfuzz {

// Starts the reason of a `not_exercised` verdict whose kernel never returned, as against one that
// ran but proved nothing.
inline constexpr const char* kCouldNotRun = "could not run: ";

}  // namespace layoutfuzz
