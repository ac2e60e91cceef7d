// The two ways in which the harness cannot do its job. A kernel's misbehaviour is never an
// exception: it is a verdict.
#pragma once

#include <stdexcept>

namespace layoutfuzz {

// Bad usage or input: exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The target or device cannot be tested: exit status 3.
struct CannotTest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace layoutfuzz
