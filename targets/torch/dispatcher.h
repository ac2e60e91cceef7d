// Operators of PyTorch's dispatcher, called by name through its boxed interface.
#pragma once

#include "generators/case/layout_class.h"
#include "generators/spec/schema.h"
#include "oracles/check/kernel.h"

namespace layoutfuzz {

// Null when the dispatcher has no such operator.
std::unique_ptr<Kernel> make_dispatcher_kernel(const std::string& name);

// Of every overload, as in "aten::add.Tensor".
std::vector<std::string> dispatcher_names();
// Every overload of the given base names.
std::vector<Schema> dispatcher_schemas(const std::vector<std::string>& base_names);

// Whether a backend's kernel ever sees the bit, kConj or kNeg. For most operators the dispatcher
// resolves it first.
bool passes_lazy_bit(const std::string& name, LayoutClass bit);

}  // namespace layoutfuzz
