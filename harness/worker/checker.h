// Judges one call. A pass costs one call and a byte comparison; other opinions are asked only on
// suspicion. docs/verdicts.md has the table that they are read by.
#pragma once

#include "harness/worker/workbench.h"
#include "oracles/reference.h"

namespace layoutfuzz {

class Checker {
 public:
  Checker(Workbench& bench, const Operator& op);

  Verdict check(const Call& call, Depth depth);
  // Runs the candidate for its effect on later calls.
  void warm_up(const Call& call) { run_candidate(call); }

 private:
  Observation run_candidate(const Call& call);
  Observation run_native(const Call& call);
  Difference compare(const Call& call, const Results& actual);
  Verdict judge_ending(const Call& call, const Ending& ending, Depth depth);
  Verdict judge_difference(const Call& call, Difference difference, Depth depth);
  std::string native_opinion(const Call& call);
  std::string twin_opinion(const Call& call);
  std::optional<Kind> dependence_on_surroundings(const Call& call);

  Workbench& bench_;
  const Operator& op_;
  std::unique_ptr<Kernel> candidate_;
  std::unique_ptr<Kernel> native_;         // Null for a custom operator.
  std::unique_ptr<Kernel> own_reference_;  // Null unless the spec names one.
  Reference reference_;
  std::vector<Tolerance> tolerances_;
  Observation seen_;
};

}  // namespace layoutfuzz
