// The subcommands. Each is defined in the file of its name.
#pragma once

#include "tools/cli/command_line.h"

namespace layoutfuzz {

void add_run(CommandLine& command_line);
void add_replay(CommandLine& command_line);
void add_shrink(CommandLine& command_line);
void add_export(CommandLine& command_line);
void add_gate(CommandLine& command_line);
void add_report(CommandLine& command_line);
void add_merge(CommandLine& command_line);
void add_explain(CommandLine& command_line);
void add_bench(CommandLine& command_line);
void add_ops(CommandLine& command_line);
void add_env(CommandLine& command_line);

}  // namespace layoutfuzz
