// Which operators a command is to test.
#pragma once

#include "tools/cli/search_options.h"

namespace layoutfuzz {

struct Choice {
  std::vector<Subject> subjects;
  NamedOperators named;

  // Drops the others, and the names that stood for one of them.
  void keep_only(const std::vector<std::string>& operators);
};

// It calls a kernel with a backward pass, to see which of its results need a gradient.
Choice choose_operators(OpenTarget& target, const SearchOptions& options);

}  // namespace layoutfuzz
