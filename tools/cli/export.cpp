#include "reports/formats/relocation.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus export_command(const RunConfig& config) {
  const ExportOptions& options = config.exported;
  Reproducer finding = load_reproducer(options.file);
  within(options.file.string(), [&] { relocate(finding, options.file); });
  finding.settings.target = options.target.value_or(finding.settings.target);
  finding.settings.device = options.device.value_or(finding.settings.device);
  print(within(options.file.string(), [&] { return options.render(finding); }));
  return kClean;
}

}  // namespace layoutfuzz
