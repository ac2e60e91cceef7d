#include "generators/domain/domain.h"
#include "reports/formats/suite.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus report_command(const RunConfig& config) {
  const ReportOptions& options = config.report;
  const Summary summary = load_campaign_or_suite(options.folder);
  for (const Reproducer& finding : summary.findings) {  // So that an error names its file.
    within((options.folder / file_of(finding)).string(),
           [&] { make_domain(finding.definition)->size(finding.input); });
  }
  print(options.render(summary, options.folder));
  return kClean;
}

}  // namespace layoutfuzz
