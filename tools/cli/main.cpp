#include <cstdio>

#include "harness/process/interruption.h"
#include "support/errors.h"
#include "tools/cli/suite_runner.h"
#include "tools/cli/terminal.h"

int main(int argc, char** argv) {
  using namespace layoutfuzz;  // NOLINT(google-build-using-namespace)
  constexpr int kSignalStatus = 128;
  catch_interruptions();
  try {
    const auto parsed = parse_command_line(argc, argv);
    const auto* line = std::get_if<CommandLine>(&parsed);
    const ExitStatus status = line == nullptr ? std::get<ExitStatus>(parsed)
                                              : run_suite(*line->command, plan_suite(*line));
    if (status == kClean && std::ferror(stdout) != 0)
      throw InputError("the output could not be written; is the disk full?");
    return status;
  } catch (const Interrupted&) {
    return kSignalStatus + interruption();
  } catch (const InputError& error) {
    print_error(error.what());
    return kBadInput;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kCannotTest;
  }
}
