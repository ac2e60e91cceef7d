// How an exported script reaches a kernel without layoutfuzz.
#pragma once

#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "reports/export/dependencies.h"

namespace layoutfuzz {

// A Python expression for a module, given by name or by path.
std::string module_expression(const std::string& module, Dependencies& needs);

// A Python expression for the callable that a py: target names.
std::string python_callable(const std::string& target, Dependencies& needs);

// A Python expression for what `target` does for this operator. Throws an InputError for a target
// that a script cannot call.
std::string kernel_expression(const std::string& target, const Operator& op, const Call& call,
                              Dependencies& needs);

}  // namespace layoutfuzz
