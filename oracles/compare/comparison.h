// Compares results with the reference, allowing what rounding explains and what the operator
// leaves unspecified. docs/verdicts.md gives the reasons for the bounds.
#pragma once

#include <functional>
#include <optional>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "oracles/compare/conditioning.h"
#include "oracles/compare/results.h"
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

}  // namespace layoutfuzz
