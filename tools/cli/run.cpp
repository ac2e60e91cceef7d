#include "harness/process/deadline.h"
#include "tools/cli/commands.h"
#include "tools/cli/exit_status.h"
#include "tools/cli/search.h"

namespace layoutfuzz {

void add_run(CommandLine& command_line) {
  Subcommand command = command_line.add(
      "run", "Search a target for faults, and shrink each one",
      "layoutfuzz run --target py:kernels.py:my_argmin --op aten::argmin --time 30s");
  const auto options = std::make_shared<SearchOptions>();
  options->sets_special_cases_aside = true;
  options->declare(command);
  command.runs([options] {
    start_deadline(options->deadline);
    OpenTarget target(options->target.settings(), options->target.specs());
    return exit_status_of(run_search(target, *options, choose_operators(target, *options), {}));
  });
}

}  // namespace layoutfuzz
