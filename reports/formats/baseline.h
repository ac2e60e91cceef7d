// What a gate accepts: known findings, and the coverage that must not shrink. See docs/ci.md.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "generators/draw/problem_source.h"
#include "oracles/verdict/tally.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

inline constexpr int kBaselineVersion = 1;

struct BaselineEntry {
  Reproducer finding;
  std::string issue;  // A link, or empty.
};

// The dtypes in which each layout class of one operator has passed.
using PassedCells = std::map<LayoutClass, std::set<DType>>;

struct Baseline {
  std::vector<BaselineEntry> entries;
  std::map<std::string, PassedCells> coverage;
};

PassedCells passed_cells(const Tally& tally);
// Those of `before` that were tried again and no longer pass. A few cases of coarse rounding or of
// a known fault may be chance. With `spares_failures`, no cell that has a failure is lost.
PassedCells lost_cells(const PassedCells& before, const Tally& now, bool spares_failures);
// Those of `before` that were not tried, because the operator's spec no longer allows them.
PassedCells excluded_cells(const PassedCells& before, const Tally& now,
                           const ProblemSource& source);
void add_cells(PassedCells& cells, const PassedCells& more);
void remove_cells(PassedCells& cells, const PassedCells& gone);

Json to_json(const Baseline& baseline);
// The cases are checked by their Domain, not here.
Baseline baseline_from_json(const Json& json);
Baseline load_baseline(const std::filesystem::path& path);
// In a fixed order, so that a change makes a small diff.
void save_baseline(const std::filesystem::path& path, Baseline baseline);

}  // namespace layoutfuzz
