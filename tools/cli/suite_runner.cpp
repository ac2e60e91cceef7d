#include "tools/cli/suite_runner.h"

#include <algorithm>

#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "reports/formats/suite.h"
#include "support/escape.h"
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
ExitStatus run_one_of_several(const Subcommand& command, const SuiteRun& run,
                              std::string& obstacle) {
  const auto give_up = [&](const std::exception& error, ExitStatus status) {
    obstacle = error.what();
    print_error(run.name + ": " + obstacle);
    return status;
  };
  try {
    return run_target(command, run);
  } catch (const InputError& error) {
    return give_up(error, kBadInput);
  } catch (const CannotTest& error) {
    return give_up(error, kCannotTest);
  }
}

// Empty unless every target saves its campaign there, under its own name.
std::filesystem::path common_folder(const std::vector<SuiteRun>& runs) {
  const std::filesystem::path folder = runs[0].config.search.campaign.out.parent_path();
  const auto is_inside = [&](const SuiteRun& run) {
    return run.config.search.campaign.out == folder / run.name;
  };
  return std::ranges::all_of(runs, is_inside) ? folder : "";
}

}  // namespace

ExitStatus run_suite(const Subcommand& command, const std::vector<SuiteRun>& runs) {
  if (runs.size() == 1) return run_target(command, runs[0]);
  std::map<ExitStatus, std::vector<std::string>> by_status;
  const KeepWarm keep_warm;
  int turns_left = static_cast<int>(runs.size());
  const std::filesystem::path folder = common_folder(runs);
  std::map<std::string, std::string> obstacles;
  for (const SuiteRun& run : runs) obstacles[run.name] = "the suite ended before its turn";
  if (!folder.empty()) save_targets(folder, obstacles);
  for (const SuiteRun& run : runs) {
    if (interruption() != 0) throw Interrupted();
    print_notice("== " + run.name);
    begin_turn(turns_left--, run.has_own_deadline);
    by_status[run_one_of_several(command, run, obstacles[run.name])].push_back(run.name);
    if (!folder.empty()) save_targets(folder, obstacles);
  }
  for (const auto& [status, names] : by_status) {
    const char* label = status == kClean      ? "clean"
                        : status == kFindings ? "with findings"
                                              : "not tested";
    print_notice(
        fmt::format("{} of {} targets {}: {}", names.size(), runs.size(), label, join(names)));
  }
  if (!folder.empty())
    print_notice("One report for all: layoutfuzz report " + shell_word(folder.string()));
  for (const ExitStatus status : {kBadInput, kFindings, kCannotTest}) {
    if (by_status.contains(status)) return status;
  }
  return kClean;
}

}  // namespace layoutfuzz
