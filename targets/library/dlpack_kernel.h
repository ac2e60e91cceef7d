// A kernel behind the C interface of layoutfuzz/kernel.h.
#pragma once

#include <memory>

#include "layoutfuzz/kernel.h"
#include "oracles/check/kernel.h"

namespace layoutfuzz {

std::unique_ptr<Kernel> make_dlpack_kernel(const LfKernel& entry);

}  // namespace layoutfuzz
