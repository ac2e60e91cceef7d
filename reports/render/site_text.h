// A site in words, and its excerpt.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// "reads element 1 of the storage of x, but x[1] is element 2". Empty for an error.
std::string describe_access(const Site& site);
// Numbered, without the indentation that they share, and with a mark on the site's own.
std::vector<std::string> excerpt_lines(const Site& site);
// "ops/topk.py:91 in topk_kernel", or the kernels that were launched. Empty where neither is known.
std::string whereabouts_of(const Reproducer& finding);

}  // namespace layoutfuzz
