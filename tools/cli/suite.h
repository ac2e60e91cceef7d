// What a command line asks for: one run of its command, or under --config one for each target.
#pragma once

#include "tools/cli/command_line.h"
#include "tools/cli/run_config.h"

namespace layoutfuzz {

struct SuiteRun {
  std::string name;
  RunConfig config;
  bool has_own_deadline = false;
  // Of the values that a config file gave, by the option's name.
  std::map<std::string, Origin> origins;
};

// Never empty. It reads the options of every target, so that a mistake shows before the first runs.
// A flag overrides a target's own key, and that a shared one.
std::vector<SuiteRun> plan_suite(const CommandLine& line);

}  // namespace layoutfuzz
