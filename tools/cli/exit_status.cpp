#include "tools/cli/exit_status.h"

#include "harness/campaign/completeness.h"
#include "harness/process/interruption.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus exit_status_of(const Summary& summary) {
  if (interruption() == 0) require_working_tools(summary);
  if (summary.findings.empty()) {
    require_tested(summary);
    return kClean;
  }
  if (const auto untested = describe_untested_names(summary)) print_notice(*untested);
  return kFindings;
}

}  // namespace layoutfuzz
