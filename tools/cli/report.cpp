#include "generators/domain/domain.h"
#include "reports/formats/suite.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

Summary load_checked(const std::filesystem::path& folder) {
  Summary summary = load_campaign_or_suite(folder);
  for (const Reproducer& finding : summary.findings) {  // So that an error names its file.
    within((folder / file_of(finding)).string(),
           [&] { make_domain(finding.definition)->size(finding.input); });
  }
  return summary;
}

}  // namespace

ExitStatus report_command(const RunConfig& config) {
  const ReportOptions& options = config.report;
  const Summary summary = load_checked(options.folder);
  const Summary earlier = options.since.empty() ? Summary() : load_checked(options.since);
  print(
      options.render(Report(summary, options.folder, options.since.empty() ? nullptr : &earlier)));
  return kClean;
}

}  // namespace layoutfuzz
