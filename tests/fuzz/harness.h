// A parser may refuse its input with an InputError. Anything else that goes wrong is a bug.
#pragma once

#include <stdexcept>

#include "support/json.h"

namespace layoutfuzz {

// Each fuzzer defines it.
void exercise(const Json& json);

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

}  // namespace layoutfuzz
