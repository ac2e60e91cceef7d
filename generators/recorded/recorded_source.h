// Draws a recorded operator's problems by a plan: first a recorded call in its own layouts, then
// each tensor in turn in each plain layout, then sizes near the recorded ones and any others.
#pragma once

#include "generators/draw/spec_source.h"
#include "generators/recorded/definitions.h"

namespace layoutfuzz {

class RecordedSource final : public ProblemSource {
 public:
  explicit RecordedSource(const Json& definition);

  const Operator& op() const override { return spec_.op(); }
  std::optional<Problem> draw(ChoiceSource& choices, const DrawRequest& request) const override;
  std::optional<Problem> nearest(const Call& call, std::int64_t max_elements) const override {
    return spec_.nearest(call, max_elements);
  }
  std::optional<Problem> fitted(const Call& call, Fit fit) const override {
    return spec_.fitted(call, fit);
  }
  std::unique_ptr<ProblemSource> with_dtypes(std::vector<DType> dtypes) const override {
    return spec_.with_dtypes(std::move(dtypes));
  }

  // Whether the call has the shapes, numbers and values of a recorded one.
  bool holds(const Call& call) const;
  // How many groups come before the first that depends on what trying has learnt.
  std::int64_t opening_groups() const { return opening_groups_; }

 private:
  struct Planned {
    std::size_t call = 0;
    std::vector<SweepStep> sweep;  // Empty for the call as it was.
  };

  void plan_sweep(std::size_t call, std::vector<std::string>& swept);
  const Operator& form_of(std::size_t call) const;
  const std::vector<Tensor>& values_of(std::size_t call) const;
  std::optional<Problem> evaluate(std::size_t call, Hints hints, ChoiceSource& choices,
                                  const DrawRequest& request) const;
  std::optional<Problem> as_recorded(std::size_t call, const DrawRequest& request) const;
  std::optional<Problem> planned(const Planned& step, ChoiceSource& choices,
                                 const DrawRequest& request) const;
  Hints near_sizes(std::size_t call, std::int64_t turn) const;

  SpecSource spec_;
  RecordedPart part_;
  std::vector<Planned> plan_;
  std::int64_t opening_groups_ = 0;
  mutable std::map<std::size_t, std::vector<Tensor>> values_;  // By call, from their first use.
};

}  // namespace layoutfuzz
