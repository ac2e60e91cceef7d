// The processes below the supervisor: one parent that has imported PyTorch but touched no device,
// and the workers that it forks on request.
#pragma once

#include "harness/protocol/board.h"
#include "harness/protocol/channel.h"
#include "reports/formats/settings.h"
#include "targets/target.h"

namespace layoutfuzz {

// Runs the parent until the supervisor hangs up.
[[noreturn]] void serve_forks(Host& host, int control_socket);

// Runs one worker until the supervisor hangs up.
void serve_requests(Host& host, const Settings& settings, const Channel& channel, Board& board);

}  // namespace layoutfuzz
