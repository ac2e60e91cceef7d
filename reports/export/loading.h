// How an exported script reaches a kernel without layoutfuzz.
#pragma once

#include <string>

#include "generators/case/call.h"
#include "generators/spec/operator.h"
#include "reports/export/dependencies.h"
#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// Whether a script has to run the finding's kernel under Triton's interpreter.
bool is_interpreted(const Reproducer& finding);

// What must happen before torch and triton are imported, with its own imports. It comes first.
std::string environment_setup(const Settings& settings, bool interprets, Dependencies& needs);

// Those that bring an operator into the dispatcher.
std::vector<std::string> registering_modules(const Operator& op, const Settings& settings);

// As in "torch.ops.aten.topk.default".
std::string dispatcher_expression(const Operator& op);

// A Python expression for a module, given by name or by path.
std::string module_expression(const std::string& module, Dependencies& needs);

// A Python expression for the callable that a py: target names.
std::string python_callable(const std::string& target, Dependencies& needs);

// A Python expression for what `target` does for this operator. Throws an InputError for a target
// that a script cannot call.
std::string kernel_expression(const std::string& target, const Operator& op, const Call& call,
                              Dependencies& needs);

}  // namespace layoutfuzz
