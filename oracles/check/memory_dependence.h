// A stray read is a finding when the result depends on it. An unwritten output is the same
// dependence on what fresh memory holds.
#pragma once

#include <functional>
#include <optional>

#include "generators/case/call.h"
#include "oracles/verdict/kind.h"

namespace layoutfuzz {

// `changes_result` runs a call, and says whether that gives another result than `call` did. Returns
// kStrayRead or kUnwrittenOutput, if either.
std::optional<Kind> dependence_on_memory(const Call& call,
                                         const std::function<bool(const Call&)>& changes_result);

}  // namespace layoutfuzz
