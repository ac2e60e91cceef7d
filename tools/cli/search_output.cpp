#include "tools/cli/search_output.h"

#include "reports/render/campaign_text.h"
#include "reports/render/finding_text.h"
#include "support/escape.h"
#include "support/text.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

std::string describe_shrinking(const std::set<std::string>& operators) {
  if (operators.empty()) return "";
  if (operators.size() > 1) return fmt::format("  (shrinking {} operators)", operators.size());
  return fmt::format("  (shrinking {})", printable(one_line(*operators.begin(), 40)));
}

std::string describe_status(const Status& status) {
  const double rate =
      status.search_seconds > 0 ? static_cast<double>(status.cases) / status.search_seconds : 0;
  return fmt::format("{:.0f}%  {} cases  {:.0f}/s  findings: {}{}", 100 * status.progress,
                     status.cases, rate, status.findings, describe_shrinking(status.shrinking));
}

void print_finding(const Reproducer& finding, const std::filesystem::path& file) {
  print("\n" + describe_finding(finding, file));
}

void print_summary(const Summary& summary, const std::filesystem::path& folder) {
  print("\n" + describe_campaign(summary));
  print_notice("Saved in " + folder.string());
}

}  // namespace

SearchEvents printing_events() {
  return {.notify = print_notice,
          .found = print_finding,
          .progressed = [](const Status& status) { print_progress(describe_status(status)); },
          .troubled = [](const Note& note) { print_error(note.op + ": " + note.reason); },
          .ended = print_summary};
}

}  // namespace layoutfuzz
