// Between the table's values and the dispatcher's.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>

#include <deque>
#include <vector>

#include "targets/torch/bridge/table.h"

namespace layoutfuzz::bridge {

// Throws when the value does not suit the type.
c10::IValue to_ivalue(const LfbValue& value, const c10::TypePtr& declared);

// The result points into `value` and `lists`.
LfbValue from_ivalue(const c10::IValue& value, const c10::TypePtr& declared,
                     std::deque<std::vector<LfbValue>>& lists);

}  // namespace layoutfuzz::bridge
