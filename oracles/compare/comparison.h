// Compares results with the reference, allowing what rounding explains and what the operator
// leaves unspecified. docs/verdicts.md gives the reasons for the bounds.
#pragma once

#include <functional>
#include <optional>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "oracles/compare/conditioning.h"
#include "oracles/verdict/decision.h"

namespace layoutfuzz {

// A user's own bound for one dtype. It replaces the computed ones.
struct Tolerance {
  std::optional<DType> dtype;  // All when absent.
  double relative = 0;
  double absolute = 0;
};

struct Comparison {
  const Operator& op;
  const Call& call;
  const Results& expected;
  // Asked only when a result differs by more than a few units in the last place.
  std::function<const Conditioning&()> conditioning;
  const std::vector<Tolerance>& tolerances;
  bool allow_tf32 = false;
  // Looks past results of the wrong shape or dtype, so that they do not hide wrong values.
  bool values_only = false;

  Difference judge(const Results& actual) const;
};

bool are_identical(const Results& first, const Results& second);
bool have_same_metadata(const Results& first, const Results& second);
// Rounds each floating result to the floating dtype that its counterpart in `model` has.
Results in_dtypes_of(const Results& model, Results results);
bool is_all_finite(const Results& results);
// Whether agreeing with these results would prove nothing: they are all NaN, or many and all zero.
bool is_vacuous(const Results& results);

}  // namespace layoutfuzz
