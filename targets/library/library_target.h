// `lib:` targets: shared libraries with the C interface, TORCH_LIBRARY operators, or both.
#pragma once

#include "targets/target.h"

namespace layoutfuzz {

// `name` is "lib:FILE" or "lib:FILE:VARIANT". Throws CannotTest.
std::unique_ptr<Target> load_library_target(const std::string& name);

}  // namespace layoutfuzz
