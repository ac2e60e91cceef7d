// The hot loop.
#pragma once

#include "harness/protocol/board.h"
#include "harness/protocol/search_request.h"
#include "harness/worker/tester.h"

namespace layoutfuzz {

// Counts on the board, and stops at the first failure that no known fault explains. The reply has
// "next" and "notes", and after such a failure its "case" and "verdict".
Json search(Tester& tester, Board& board, const SearchRequest& request);

// Of the tester's current case. The reply has the last "verdict".
Json repeat(Tester& tester, Board& board, const TrialRequest& request);

}  // namespace layoutfuzz
