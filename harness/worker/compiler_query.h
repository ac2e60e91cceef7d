// A compiler that runs inside the worker starts no process, so only the stack shows it.
#pragma once

#include "harness/protocol/board.h"

namespace layoutfuzz {

// From now on, kCompilerQuery is answered on this board.
void answer_compiler_queries(Board& board);

}  // namespace layoutfuzz
