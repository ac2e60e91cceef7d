// The kinds of finite value that a fault may need, such as a row that is all negative.
#pragma once

#include <array>
#include <cmath>

#include "generators/case/call.h"

namespace layoutfuzz {

struct ValueKind {
  bool (*holds)(double);
  // The plainest values of the kind are first, first + step, ...
  double first;
  double step;

  // Nothing when the dtype has no such values.
  std::shared_ptr<const Bytes> plainest_for(const Tensor& tensor) const;
  bool holds_for_any(const Tensor& tensor) const;
};

inline constexpr ValueKind kNegativeValues{[](double x) { return x < 0; }, -1, -1};
inline constexpr ValueKind kZeros{[](double x) { return x == 0; }, 0, 0};
inline constexpr ValueKind kNegativeZeros{[](double x) { return x == 0 && std::signbit(x); }, -0.0,
                                          -0.0};
// The simplest first.
inline constexpr std::array kValueKinds{kNegativeValues, kZeros, kNegativeZeros};

}  // namespace layoutfuzz
