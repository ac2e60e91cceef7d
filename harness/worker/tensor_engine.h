// The Engine of operators on strided tensors.
#pragma once

#include "harness/worker/workbench.h"

namespace layoutfuzz {

std::unique_ptr<Engine> make_tensor_engine(Workbench& bench, const Json& definition);

}  // namespace layoutfuzz
