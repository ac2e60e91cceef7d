// The Watch of python/layoutfuzz/_watch, which sees Triton's kernels.
#pragma once

#include "oracles/watch/watch.h"
#include "targets/python/conversions.h"

namespace layoutfuzz {

std::unique_ptr<Watch> make_triton_watch(py::Object watch);

}  // namespace layoutfuzz
