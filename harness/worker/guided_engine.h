// The worker's side of `run --engine libfuzzer`: an Engine whose cases libFuzzer chooses.
#pragma once

#include "harness/worker/workbench.h"

namespace layoutfuzz {

// `guide` has "op", "corpus", "journal" and perhaps "import", a corpus to run instead of mutations.
// Only one such engine in a process may search.
std::unique_ptr<Engine> make_guided_engine(Board& board, std::unique_ptr<Engine> plain,
                                           const Json& guide);

}  // namespace layoutfuzz
