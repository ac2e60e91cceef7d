// The target `aten`: PyTorch's own operators.
#pragma once

#include "targets/target.h"

namespace layoutfuzz {

std::unique_ptr<Target> make_native_target();

}  // namespace layoutfuzz
