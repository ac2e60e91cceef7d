// The Tester of tile operators: the candidate is a descriptor encoder.
#pragma once

#include "harness/worker/worker_context.h"

namespace layoutfuzz {

std::unique_ptr<Tester> make_tile_tester(WorkerContext& context, const Json& definition);

}  // namespace layoutfuzz
