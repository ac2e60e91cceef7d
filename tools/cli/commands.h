// The subcommands. Each is defined in the file of its name, and listed in option_table.cpp.
#pragma once

#include "tools/cli/exit_status.h"
#include "tools/cli/run_config.h"

namespace layoutfuzz {

ExitStatus record_command(const RunConfig& config);
ExitStatus specs_command(const RunConfig& config);
ExitStatus run_command(const RunConfig& config);
ExitStatus replay_command(const RunConfig& config);
ExitStatus shrink_command(const RunConfig& config);
ExitStatus export_command(const RunConfig& config);
ExitStatus bisect_command(const RunConfig& config);
ExitStatus gate_command(const RunConfig& config);
ExitStatus report_command(const RunConfig& config);
ExitStatus merge_command(const RunConfig& config);
ExitStatus explain_layout_command(const RunConfig& config);
ExitStatus bench_command(const RunConfig& config);
ExitStatus ops_command(const RunConfig& config);
ExitStatus env_command(const RunConfig& config);

}  // namespace layoutfuzz
