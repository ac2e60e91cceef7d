// The hot loop.
#pragma once

#include "harness/protocol/board.h"
#include "harness/protocol/messages.h"
#include "harness/worker/steering.h"
#include "harness/worker/tester.h"

namespace layoutfuzz {

// Counts on the board, and stops at the first failure that no known fault explains.
SearchReply search(Tester& tester, Steering& steering, Board& board, const SearchRequest& request);

// Runs the tester's current case until it fails, and returns the last verdict.
Verdict repeat(Tester& tester, Board& board, const TrialOptions& options);

}  // namespace layoutfuzz
