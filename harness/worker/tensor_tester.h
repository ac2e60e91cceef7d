// The Tester of operators on strided tensors.
#pragma once

#include "harness/worker/workbench.h"

namespace layoutfuzz {

std::unique_ptr<Tester> make_tensor_tester(Workbench& bench, const Json& definition);

}  // namespace layoutfuzz
