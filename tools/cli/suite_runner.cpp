#include "tools/cli/suite_runner.h"

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "support/text.h"
#include "tools/cli/option_table.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

// A wrong name from a config file is reported with the file and the key.
ExitStatus run_target(const Subcommand& command, const SuiteRun& run) {
  const auto with_origin = [&](const char* option, const InputError& error) {
    const auto origin = run.origins.find(option);
    return (origin == run.origins.end() ? "" : origin->second.label + ": ") + error.what();
  };
  try {
    return command.run(run.config);
  } catch (const TargetNameError& error) {
    throw InputError(with_origin(kTargetOption, error));
  } catch (const OperatorNameError& error) {
    throw InputError(with_origin(kOpOption, error));
  }
}

// One target's trouble does not keep the others from running.
ExitStatus run_one_of_several(const Subcommand& command, const SuiteRun& run) {
  try {
    return run_target(command, run);
  } catch (const InputError& error) {
    print_error(run.name + ": " + error.what());
    return kBadInput;
  } catch (const CannotTest& error) {
    print_error(run.name + ": " + error.what());
    return kCannotTest;
  }
}

}  // namespace

ExitStatus run_suite(const Subcommand& command, const std::vector<SuiteRun>& runs) {
  if (runs.size() == 1) return run_target(command, runs[0]);
  std::map<ExitStatus, std::vector<std::string>> by_status;
  const KeepWarm keep_warm;
  int turns_left = static_cast<int>(runs.size());
  for (const SuiteRun& run : runs) {
    if (interruption() != 0) throw Interrupted();
    print_notice("== " + run.name);
    begin_turn(turns_left--, run.has_own_deadline);
    by_status[run_one_of_several(command, run)].push_back(run.name);
  }
  for (const auto& [status, names] : by_status) {
    const char* label = status == kClean      ? "clean"
                        : status == kFindings ? "with findings"
                                              : "not tested";
    print_notice(
        fmt::format("{} of {} targets {}: {}", names.size(), runs.size(), label, join(names)));
  }
  for (const ExitStatus status : {kBadInput, kFindings, kCannotTest}) {
    if (by_status.contains(status)) return status;
  }
  return kClean;
}

}  // namespace layoutfuzz
