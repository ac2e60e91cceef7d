#include <map>

#include "generators/domain/domain.h"
#include "reports/pages/pages.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

using Render = std::string (*)(const Summary&, const std::filesystem::path&);

struct ReportOptions {
  std::filesystem::path folder;
  Render render = text_page;
};

Render find_format(const std::string& name) {
  const std::map<std::string, Render> formats{{"text", text_page},   {"markdown", markdown_page},
                                              {"html", html_page},   {"junit", junit_page},
                                              {"sarif", sarif_page}, {"denylist", denylist_page}};
  const auto found = formats.find(lowercase(name));
  if (found != formats.end()) return found->second;
  throw InputError("expected text, markdown, html, junit, sarif or denylist, not '" + name + "'");
}

int report(const ReportOptions& options) {
  const Summary summary = load_summary(options.folder);
  for (const Reproducer& finding : summary.findings) {  // So that an error names its file.
    within((options.folder / file_of(finding)).string(),
           [&] { make_domain(finding.definition)->size(finding.input); });
  }
  print(options.render(summary, options.folder));
  return kClean;
}

}  // namespace

void add_report(CommandLine& command_line) {
  Subcommand command =
      command_line.add("report", "Print a saved campaign in another format",
                       "layoutfuzz report layoutfuzz-out --format html > report.html");
  const auto options = std::make_shared<ReportOptions>();
  command.option("folder", "DIR", "A saved campaign",
                 [options](const std::string& path) { options->folder = path; });
  command.option("--format", "F", "text (the default), markdown, html, junit, sarif or denylist",
                 [options](const std::string& name) { options->render = find_format(name); });
  command.runs([options] { return report(*options); });
}

}  // namespace layoutfuzz
