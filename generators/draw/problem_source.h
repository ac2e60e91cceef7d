// Where an operator's valid problems come from. Drawing, shrinking and explaining know no more of
// it than this, so a source need not be a spec.
#pragma once

#include <memory>
#include <optional>

#include "generators/case/case_json.h"
#include "generators/case/choice_source.h"
#include "generators/draw/problem.h"
#include "generators/spec/draw_limits.h"
#include "generators/spec/sequences.h"

namespace layoutfuzz {

struct DrawRequest {
  DrawLimits limits;                  // Aimed at.
  std::int64_t max_elements = 0;      // No tensor may have more.
  std::optional<Dims> first_shape;    // For Operator::first_tensor(), or the nearest that is valid.
  std::vector<DType> allowed_dtypes;  // By the settings; `limits` may aim at fewer.
  // Of the group, for a source that plans its draws. Absent for a retry, and under libFuzzer.
  std::optional<std::int64_t> number;
};

// A source decides shapes, dtypes, the other arguments and the rules for values. The problems of
// draw() and nearest() point to op(), and have packed tensors, each in its own storage and without
// values: layouts and values are added alike for every source.
class ProblemSource {
 public:
  virtual ~ProblemSource() = default;

  // The signature, roles, contracts and dtypes. Only a spec needs the expressions.
  virtual const Operator& op() const = 0;
  // Takes every random decision from `choices`. Nothing when this draw was invalid or too large.
  virtual std::optional<Problem> draw(ChoiceSource& choices, const DrawRequest& request) const = 0;
  // The valid problem most like a call that is in schema order: linked sizes and dims follow the
  // first argument that has them. Nothing when there is none with tensors of at most that many
  // elements. May throw an InputError.
  virtual std::optional<Problem> nearest(const Call& call, std::int64_t max_elements) const = 0;
  // The same for a call of ordinary size, of which it may keep more: see Fit.
  virtual std::optional<Problem> fitted(const Call& call, Fit /*fit*/) const {
    return nearest(call, kMaxCaseElements);
  }
  // The same source with only these of its dtypes.
  virtual std::unique_ptr<ProblemSource> with_dtypes(std::vector<DType> dtypes) const = 0;

  // Makes an edited call valid again. Its tensors keep their kind of layout, and as many values as
  // they can.
  std::optional<Problem> repair(const Call& edited, Fit fit = Fit::kSizesLead) const;
  // Takes a call as it is, valid or not, and adds only what it leaves out: defaults and values.
  Problem problem_of(const Call& given) const;
  // The same for every call of a case.
  Case with_defaults(const Case& given) const;
};

}  // namespace layoutfuzz
