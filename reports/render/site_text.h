// A site in words, and its excerpt.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// "ops/topk.py:91 in topk_kernel"
std::string describe_place(const Site& site);
// "reads element 1 of the storage of x; x[1] is element 2". Empty for an error.
std::string describe_access(const Site& site);
// Numbered, without the indentation that they share, and with a mark on the site's own.
std::vector<std::string> excerpt_lines(const Site& site);
// The place, or else the kernels that were launched. Empty where neither is known.
std::string whereabouts_of(const Reproducer& finding);

}  // namespace layoutfuzz
