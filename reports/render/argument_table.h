// For a library's maintainer: what each layout of each argument does, and how to rule out the bad.
#pragma once

#include <string>
#include <vector>

#include "reports/formats/summary.h"

namespace layoutfuzz {

struct ArgumentRow {
  std::string op;
  std::string argument;
  // Layout classes, or the conditions of triggers.
  std::vector<std::string> right;
  std::vector<std::string> refused;  // With any exception.
  std::vector<std::string> wrong;    // Without one. Each is backed by a finding.
  bool has_few_cases = false;        // `right` is then no more than "not seen to fail".
  // Each covers all of `wrong`, and is empty where no one line does.
  std::string guard;     // Python.
  std::string contract;  // For the argument's "layout" in a spec.
};

// What a page writes for `right`.
std::string describe_right(const ArgumentRow& row);

// Operators that have a row with `wrong` come first.
std::vector<ArgumentRow> argument_table(const Summary& summary);

}  // namespace layoutfuzz
