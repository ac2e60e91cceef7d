#include "harness/process/deadline.h"
#include "tools/cli/commands.h"
#include "tools/cli/search_output.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus run_command(const RunConfig& config) {
  SearchOptions options = config.search;
  options.command = config.command;
  options.sets_special_cases_aside = true;
  const LibFuzzerEngine libfuzzer(config.libfuzzer, print_notice);
  if (config.uses_libfuzzer) {
    options.engine = &libfuzzer;
  } else if (!config.libfuzzer.corpus.empty() || config.libfuzzer.minimises_corpus) {
    throw InputError("--corpus and --minimise-corpus need --engine libfuzzer");
  }
  start_deadline(options.deadline);
  // Many jobs would all wait for the first finding's script.
  OpenTarget target(config.target.settings(), config.target.specs(), print_notice, {},
                    options.campaign.budget.jobs > 2);
  OperatorChoice choice =
      choose_operators(target, options.patterns, options.campaign.draw, print_notice);
  return exit_status_of(run_search(target, options, std::move(choice), {}, printing_events()));
}

}  // namespace layoutfuzz
