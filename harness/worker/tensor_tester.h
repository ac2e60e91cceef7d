// The Tester of operators on strided tensors.
#pragma once

#include "harness/worker/worker_context.h"

namespace layoutfuzz {

std::unique_ptr<Tester> make_tensor_tester(WorkerContext& context, const Json& definition,
                                           const std::string& target);

}  // namespace layoutfuzz
