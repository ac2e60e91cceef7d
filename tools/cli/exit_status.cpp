#include "tools/cli/exit_status.h"

#include "harness/campaign/completeness.h"
#include "harness/process/interruption.h"

namespace layoutfuzz {

ExitStatus exit_status_of(const Summary& summary) {
  if (interruption() == 0) require_working_tools(summary);
  if (!summary.findings.empty()) return kFindings;
  require_tested(summary);
  return kClean;
}

}  // namespace layoutfuzz
