// A call's arguments as the Python that builds them on the device.
#pragma once

#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

struct InputStyle {
  std::string device;
  bool margins = false;        // Even around a storage that has no guard and no misalignment.
  bool omit_defaults = false;  // As the dispatcher does for a Python kernel.
  bool fenced = false;         // Beyond the margins, any access faults.
};

// The helper that allocates between unmapped addresses. Empty on a device that has none.
std::string fenced_memory_on(const std::string& device);

// A function of this name that returns `args, kwargs`.
std::string inputs_function(const std::string& name, const Operator& op, const Call& call,
                            const InputStyle& style);

// Where that function's result has a tensor, such as `args[0][1]` or `kwargs["out"]`.
std::string place_of_tensor(const Operator& op, const Call& call, std::size_t tensor);

// Anything but a tensor. Dtypes and memory formats become `torch.<name>` where the type allows.
std::string python_value(const Value& value, const std::string& type = "");
std::string python_real(double number);

}  // namespace layoutfuzz
