#include <map>
#include <optional>

#include "reports/export/issue.h"
#include "reports/export/script.h"
#include "reports/formats/relocation.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

struct ExportOptions {
  std::filesystem::path file;
  std::string (*render)(const Reproducer&) = python_script;
  std::optional<std::string> target;
  std::optional<std::string> device;
};

int export_finding(const ExportOptions& options) {
  Reproducer finding = load_reproducer(options.file);
  within(options.file.string(), [&] { relocate(finding, options.file); });
  finding.settings.target = options.target.value_or(finding.settings.target);
  finding.settings.device = options.device.value_or(finding.settings.device);
  print(within(options.file.string(), [&] { return options.render(finding); }));
  return kClean;
}

}  // namespace

void add_export(CommandLine& command_line) {
  Subcommand command = command_line.add(
      "export", "Print a finding as a standalone script, a regression test or an issue",
      "layoutfuzz export layoutfuzz-out/findings/FINDING.json --as python > reproduce.py");
  const auto options = std::make_shared<ExportOptions>();
  command.option("file", "FILE", "A reproducer",
                 [options](const std::string& path) { options->file = path; });
  command.option(
      "--as", "python|pytest|issue", "What to print (default python)",
      [options](const std::string& form) {
        const std::map<std::string, decltype(options->render)> forms{
            {"python", python_script}, {"pytest", pytest_module}, {"issue", issue_markdown}};
        const auto found = forms.find(lowercase(form));
        if (found == forms.end())
          throw InputError("expected python, pytest or issue, not '" + form + "'");
        options->render = found->second;
      });
  command.option("--target", "T", "Call this instead of the recorded target",
                 [options](const std::string& text) { options->target = text; });
  command.option("--device", "D", "Build the inputs here instead of on the recorded device",
                 [options](const std::string& text) { options->device = lowercase(text); });
  command.runs([options] { return export_finding(*options); });
}

}  // namespace layoutfuzz
