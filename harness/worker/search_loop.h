// The hot loop.
#pragma once

#include "harness/link/board.h"
#include "harness/link/search_request.h"
#include "harness/worker/engine.h"

namespace layoutfuzz {

// Counts on the board, and stops at the first failure that no known fault explains. The reply has
// "next" and "notes", and after such a failure its "case" and "verdict".
Json search(Engine& engine, Board& board, const SearchRequest& request);

// Of the engine's current case. The reply has the last "verdict".
Json repeat(Engine& engine, Board& board, const TrialRequest& request);

}  // namespace layoutfuzz
