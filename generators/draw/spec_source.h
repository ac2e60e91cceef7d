// A spec as a ProblemSource: both drawing and repairing evaluate it.
#pragma once

#include <span>

#include "generators/draw/problem_source.h"
#include "generators/spec/evaluator.h"

namespace layoutfuzz {

class SpecSource final : public ProblemSource {
 public:
  explicit SpecSource(Operator op) : op_(std::make_shared<const Operator>(std::move(op))) {}

  const Operator& op() const override { return *op_; }
  std::optional<Problem> draw(ChoiceSource& choices, const DrawRequest& request) const override;
  std::optional<Problem> nearest(const Call& call, std::int64_t max_elements) const override;
  std::optional<Problem> fitted(const Call& call, Fit fit) const override;
  std::unique_ptr<ProblemSource> with_dtypes(std::vector<DType> dtypes) const override;

 private:
  std::optional<Problem> nearest_by(const Call& call, std::int64_t max_elements, Fit fit) const;

  std::shared_ptr<const Operator> op_;  // Problems point to it, so it stays put when this moves.
};

// Nothing when a requirement fails or a tensor is too large. An out= argument starts as a scalar:
// only a worker can tell its shape.
std::optional<Problem> evaluate_problem(Evaluator& evaluator, std::int64_t max_elements);

// The forms of an operator; itself, if it has no others.
std::span<const Operator> forms_of(const Operator& op);

}  // namespace layoutfuzz
