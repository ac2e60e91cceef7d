// Judges one call. A pass costs one call and a byte comparison; other opinions are asked only on
// suspicion. docs/verdicts.md has the table that they are read by.
#pragma once

#include <deque>

#include "harness/worker/workbench.h"
#include "oracles/check/reference.h"

namespace layoutfuzz {

class Checker {
 public:
  Checker(Workbench& bench, const Operator& op, const std::string& target);

  Verdict check(const Call& call, Depth depth);
  // Runs the candidate for its effect on later calls.
  void warm_up(const Call& call) { run_candidate(call); }

 private:
  struct Expectation {
    Reference reference;
    Results accepted;  // The last that needed a close look to agree with it.
  };

  Reference& reference() { return expectation_->reference; }
  void prepare(const Call& call);
  void refuse_a_mistaken_spec();
  Verdict check_as_given(const Call& call, Depth depth);
  Verdict judge_pass(const Call& call);
  bool is_right_when_packed(const Call& call);
  Observation run_candidate(const Call& call);
  Observation run_native(const Call& call);
  Difference compare(const Call& call, const Results& actual);
  Verdict judge_ending(const Call& call, const Ending& ending, Depth depth);
  Verdict judge_results(const Call& call, Depth depth);
  Verdict judge_difference(const Call& call, Difference difference, Depth depth);
  bool is_reference_the_candidate() const;
  bool is_reference_repeatable(const Call& call);
  std::string native_opinion(const Call& call, Kind kind);
  // Whether the candidate's results are these, but for rounding.
  bool agree_closely(const Call& call, const Results& other) const;
  std::string twin_opinion(const Call& call);
  std::optional<Kind> dependence_on_surroundings(const Call& call);

  Workbench& bench_;
  const Operator& op_;
  bool is_native_;
  bool is_strict_;
  ClassSet withheld_bits_;  // Lazy bits that no caller hands to the candidate.
  std::unique_ptr<Kernel> candidate_;
  std::unique_ptr<Kernel> native_;         // Null for a custom operator.
  std::unique_ptr<Kernel> own_reference_;  // Null unless the spec names one.
  // Overlap changes a variant's values. It gets the second, so that the group's own stays.
  std::deque<Expectation> expectations_;
  Expectation* expectation_ = nullptr;
  bool values_only_ = false;
  bool has_platforms_dtypes_ = false;  // Native PyTorch gives the results these dtypes too.
  std::vector<Tolerance> tolerances_;
  Observation seen_;
};

}  // namespace layoutfuzz
