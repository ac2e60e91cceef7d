// What a finding can have in common with others of one cause. No key names a particular operator's
// habits: they come from the site, the kernels and the trigger.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Findings agree in a respect when their keys for it are equal and not empty.
struct CauseKeys {
  // The line, or for a fault of layouts the whole kernel, whose other accesses mostly share it.
  // For an error, with its message.
  std::string site;
  // The operator without its overload, and the sort of input that it cannot take.
  std::string operator_fault;
  // For other operators: the same kernels on that sort of input. Where no kernel is known, the same
  // harm in the same layout.
  std::string pattern;
};

CauseKeys cause_keys_of(const Reproducer& finding);

// Whether the stray access lies in a function that a kernel calls. Its address may then be wrong
// already when it gets there.
bool strays_in_helper(const Reproducer& finding);

}  // namespace layoutfuzz
