// A worker's two loops: over the cases of a search, and over the tries of one case.
#pragma once

#include "harness/protocol/board.h"
#include "harness/protocol/messages.h"
#include "harness/steering/steering.h"
#include "harness/worker/tester.h"
#include "targets/target.h"

namespace layoutfuzz {

// Counts on the board, and stops at the first failure that no known fault explains.
SearchReply search(Tester& tester, Steering& steering, Host& host, Board& board,
                   const SearchRequest& request);

// Runs the tester's current case until it fails, and returns the last verdict.
Verdict repeat(Tester& tester, Host& host, Board& board, const TrialOptions& options);

}  // namespace layoutfuzz
