// LibTorch as the oracles' Framework.
//
// This folder is the only code that includes LibTorch, which has no stable C++ ABI and is slow to
// compile. Its headers name none of LibTorch's types, except conversions.h.
#pragma once

#include "oracles/memory/framework.h"

namespace layoutfuzz {

Framework& torch_framework();

}  // namespace layoutfuzz
