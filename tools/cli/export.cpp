#include "reports/export/issue.h"
#include "reports/export/script.h"
#include "reports/export/short_script.h"
#include "reports/formats/loose_findings.h"
#include "reports/formats/relocation.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

// `beside` ends with the finding itself.
Findings others_of_its_cause(const std::vector<Reproducer>& beside) {
  for (Cause& cause : causes_of(beside)) {
    if (std::erase(cause.findings, &beside.back()) != 0) return cause.findings;
  }
  return {};
}

std::string exported(Reproducer finding, const ExportOptions& options) {
  std::vector<Reproducer> beside;
  if (options.form == ExportForm::kIssue) beside = findings_beside(finding, options.file);
  beside.push_back(finding);
  relocate(finding, options.file);
  retarget(finding, options.target, options.device);
  if (options.is_full) finding.script.reset();
  if (options.form == ExportForm::kIssue)
    return issue_markdown(finding, others_of_its_cause(beside));
  return options.form == ExportForm::kPytest ? pytest_module(finding) : python_script(finding);
}

}  // namespace

ExitStatus export_command(const RunConfig& config) {
  const ExportOptions& options = config.exported;
  const Reproducer finding = load_reproducer(options.file);
  print(within(options.file.string(), [&] { return exported(finding, options); }));
  return kClean;
}

}  // namespace layoutfuzz
