#include "reports/render/bench_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus bench_command(const RunConfig& config) {
  BenchOptions options = config.bench;
  options.command = config.command;
  const BenchEvents events{
      .notify = print_notice,
      .started = [](const std::string& op,
                    const std::string& layout) { print_progress(op + ": " + layout); },
      .measured = [](const Json& benchmark) { print(bench_table(benchmark) + "\n"); }};
  const BenchResult result = run_bench(config.target, options, events);
  print_notice("Saved in " + options.out.string());
  if (result.any_failed) {
    print_notice("A layout that fails is not timed; `layoutfuzz run` shrinks the fault");
    return kFindings;
  }
  if (!result.any_timed) throw CannotTest("nothing was timed: no layout passed its check");
  return kClean;
}

}  // namespace layoutfuzz
