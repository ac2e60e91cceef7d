// `gate` from start to end: replays the baseline and the corpus, searches, and judges.
#pragma once

#include "harness/campaign/search.h"
#include "harness/gate/gate.h"

namespace layoutfuzz {

struct GateOptions {
  std::filesystem::path baseline;
  std::vector<std::filesystem::path> corpus;
  std::optional<std::string> changed_since;
  bool updates_baseline = false;
};

struct GateResult {
  GateReport report;
  Summary summary;
};

// Nothing when no operator's source has changed. It leaves the baseline's file as it is.
std::optional<GateResult> run_gate(const TargetOptions& target_options, SearchOptions search,
                                   const GateOptions& options, const SearchEvents& events);

// Throws CannotTest when too little was tested to pass the gate, or to write its baseline.
void require_gate_answer(const GateResult& result, const GateOptions& options);

}  // namespace layoutfuzz
