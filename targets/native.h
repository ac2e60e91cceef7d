// Operators of PyTorch's dispatcher, called by name through its boxed interface.
#pragma once

#include "targets/target.h"

namespace layoutfuzz {

std::unique_ptr<Target> make_native_target();
// Null when the dispatcher has no such operator.
std::unique_ptr<Kernel> make_native_kernel(const std::string& name);

// Every overload of the given base names.
std::vector<Schema> dispatcher_schemas(const std::vector<std::string>& base_names);
// Whether a backend's kernel ever sees the bit; for most operators the dispatcher resolves it
// first.
bool passes_lazy_bit(const std::string& name, c10::DispatchKey bit);

}  // namespace layoutfuzz
