// Renders bench.json. docs/compiled-kernels.md describes it.
#pragma once

#include <string>

#include "support/json_fwd.h"

namespace layoutfuzz {

// Adds bandwidths, shares of the copy's, and cliffs to one operator's measured "rows".
void derive_bench_figures(Json& benchmark);

// Markdown that also reads well in a terminal.
std::string bench_table(const Json& benchmark);
// An SVG bar chart of all "benchmarks".
std::string bench_chart(const Json& report);

}  // namespace layoutfuzz
