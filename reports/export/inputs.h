// A call's arguments as the Python that builds them on the device.
#pragma once

#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "reports/export/dependencies.h"

namespace layoutfuzz {

struct InputStyle {
  std::string device;
  bool margins = false;        // Even around a storage that has no guard and no misalignment.
  bool omit_defaults = false;  // As the dispatcher does for a Python kernel.
  bool fenced = false;         // Beyond the margins, any access faults.
};

// A function of this name that returns `args, kwargs`.
std::string inputs_function(const std::string& name, const Operator& op, const Call& call,
                            const InputStyle& style, Dependencies& needs);

// Where that function's result has a tensor, such as `args[0][1]` or `kwargs["out"]`.
std::string place_of_tensor(const Operator& op, const Call& call, std::size_t tensor);

}  // namespace layoutfuzz
