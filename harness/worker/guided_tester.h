// The worker's side of `run --engine libfuzzer`: a Tester whose cases libFuzzer chooses.
#pragma once

#include "harness/worker/worker_context.h"

namespace layoutfuzz {

// Only one such tester in a process may search.
std::unique_ptr<Tester> make_guided_tester(Board& board, std::unique_ptr<Tester> plain,
                                           const std::string& op, const Guide& guide);

}  // namespace layoutfuzz
