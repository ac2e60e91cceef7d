// Which operators a command is to test.
#pragma once

#include "harness/target/open_target.h"

namespace layoutfuzz {

struct OperatorChoice {
  std::vector<Subject> subjects;
  NamedOperators named;

  // Drops the others, and the names that stood for one of them.
  void keep_only(const std::vector<std::string>& operators);
};

// It calls a kernel with a backward pass, to see which of its results need a gradient.
OperatorChoice choose_operators(OpenTarget& target, const std::vector<std::string>& patterns,
                                const DrawSettings& draw, const Notify& notify);

}  // namespace layoutfuzz
