#include "reports/export/issue.h"
#include "reports/export/script.h"
#include "reports/export/short_script.h"
#include "reports/formats/loose_findings.h"
#include "reports/formats/relocation.h"
#include "support/escape.h"
#include "support/text.h"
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
  const std::vector<std::string> here = relative_search_path(finding);
  relocate(finding, options.file);
  if (!here.empty()) finding.settings.env["PYTHONPATH"].insert(0, join(here, ":") + ":");
  retarget(finding, options.target, options.device);
  if (options.is_full) finding.script.reset();
  if (options.form == ExportForm::kIssue)
    return issue_markdown(finding, others_of_its_cause(beside));
  return options.form == ExportForm::kPytest ? pytest_module(finding) : python_script(finding);
}

// A campaign's folder is the likeliest mistake, and the files in it are the answer.
void refuse_folder(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return;
  const std::vector<Reproducer> findings = load_loose_findings(path, 2);
  if (findings.empty()) throw InputError(path.string() + " is a folder, and holds no reproducer");
  throw InputError(fmt::format("{} is a folder; name one reproducer, such as {}", path.string(),
                               (path / findings[0].loose_file).string()));
}

// A long script is no pleasure to file, and a short one may only have lacked the time.
void point_out_long_script(const Reproducer& finding, const ExportOptions& options) {
  if (options.is_full || finding.script || !short_script(finding, {})) return;
  print_notice(fmt::format(
      "This finding has no short script, so it gets the full one. `layoutfuzz shrink {}` looks for "
      "a short one.",
      shell_word(options.file.string())));
}

}  // namespace

ExitStatus export_command(const RunConfig& config) {
  const ExportOptions& options = config.exported;
  refuse_folder(options.file);
  const Reproducer finding = load_reproducer(options.file);
  print(within(options.file.string(), [&] { return exported(finding, options); }));
  point_out_long_script(finding, options);
  return kClean;
}

}  // namespace layoutfuzz
