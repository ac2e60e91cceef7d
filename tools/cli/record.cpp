#include "harness/process/installation.h"
#include "support/subprocess.h"
#include "tools/cli/commands.h"

namespace layoutfuzz {

// The recorder is Python, and so is the process that watches the user's command.
ExitStatus record_command(const RunConfig& config) {
  const RecordOptions& options = config.record;
  if (options.packages.empty())
    throw InputError("say with --package what to record, as in --package conch");
  if (options.out.empty()) throw InputError("say with --out where to save the recording");
  if (options.command.empty()) throw InputError("say after -- what to run, as in -- pytest tests");
  for (const std::string& package : options.packages) {
    if (package.find_first_of("/-") != std::string::npos || package.ends_with(".py"))
      throw InputError("--package: '" + package + "' is not a name that Python imports");
  }
  const char* search_path = std::getenv("PYTHONPATH");
  const Json order{{"packages", options.packages},
                   {"out", options.out.string()},
                   {"budget", options.budget},
                   {"search_path", search_path == nullptr ? "" : search_path}};
  Command command = python_command("layoutfuzz._record");
  if (command.words.empty())
    throw CannotTest("recording needs Python, and this layoutfuzz was built without it");
  command.words.push_back(dump_json(order));
  command.words.insert(command.words.end(), options.command.begin(), options.command.end());
  replace_process(command.words, command.variables);
}

}  // namespace layoutfuzz
