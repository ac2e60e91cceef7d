// The part of a short script that builds the inputs, makes the call and asserts that the bug is
// absent.
#pragma once

#include "reports/export/short_call.h"
#include "reports/export/short_script.h"

namespace layoutfuzz {

struct ShortCheck {
  std::vector<std::string> loading;
  std::vector<std::string> statements;
  Compared compared;
};

// Throws an InputError for a finding that takes the full script.
ShortCheck short_check(const Reproducer& finding, const Operator& op, const Call& call,
                       const ScriptPlan& plan, Dependencies& needs);

}  // namespace layoutfuzz
