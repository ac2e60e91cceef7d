#include "reports/formats/verdict_text.h"
#include "reports/render/finding_text.h"
#include "support/escape.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus shrink_command(const RunConfig& config) {
  ShrinkOptions options = config.shrink;
  options.command = config.command;
  const auto print_shrunk = [](const Reproducer& finding, const std::filesystem::path& file) {
    print(describe_finding(finding, file));
  };
  const Verdict verdict = shrink_case(config.target, options, {print_notice, print_shrunk});
  if (verdict.outcome == Outcome::kFailed) return kFindings;
  print(printable("The case does not fail, so there is nothing to shrink. " + reason_of(verdict) +
                  "\n"));
  return kClean;
}

}  // namespace layoutfuzz
