// The kinds of finite value that a fault may need, such as a row that is all negative.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "generators/case/call.h"

namespace layoutfuzz {

struct ValueKind {
  std::string_view name;
  bool (*holds)(double);
  // The plainest values of the kind are first, first + step, ...
  double first;
  double step;

  // Nothing when the dtype has no such values.
  std::shared_ptr<const Bytes> plainest_for(const Tensor& tensor) const;
  bool holds_for_any(const Tensor& tensor) const;
};

// The simplest first.
const std::array<ValueKind, 3>& value_kinds();

}  // namespace layoutfuzz
