// LibTorch as the oracles' Framework.
#pragma once

#include "oracles/memory/framework.h"

namespace layoutfuzz {

Framework& torch_framework();

}  // namespace layoutfuzz
