// Reads a config file into the options of each target, as run, gate and bench do.
#include <algorithm>

#include "tests/fuzz/harness.h"
#include "tools/cli/option_table.h"
#include "tools/cli/suite.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  const std::string file = write_scratch_file("suite.json", input);
  for (const Subcommand& command : option_table()) {
    if (std::ranges::count(command.options, kConfigOption, &Option::name) == 0) continue;
    const CommandLine line{.command = &command, .values = {{kConfigOption, {file}}}};
    require(!plan_suite(line).empty(), "a suite has a run");
  }
}

}  // namespace layoutfuzz
