#include "harness/campaign/campaign_folder.h"
#include "harness/campaign/merging.h"
#include "harness/triage/special_cases.h"
#include "reports/render/text_report.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/exit_status.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

struct MergeOptions {
  std::vector<std::filesystem::path> parts;
  std::filesystem::path out;
};

int merge(const MergeOptions& options) {
  Merger merger;
  for (const std::filesystem::path& path : options.parts) {
    Part part{path.string(), load_summary(path)};
    within(path.string(), [&] { merger.add(std::move(part)); });
  }
  Merged merged = std::move(merger).finish();
  const CampaignFolder folder(options.out, false);
  for (const Reproducer& finding : merged.summary.findings) save_finding(folder.path(), finding);
  save_summary(folder.path(), merged.summary);
  set_special_cases_aside(folder.path(), merged.summary);
  print(describe_campaign(merged.summary));
  for (const std::string& remark : merged.remarks) print_notice(remark);
  for (const std::string& gap : merged.gaps) print(printable("Incomplete: " + gap + "\n"));
  print_notice("Saved in " + folder.path().string());
  if (merged.summary.findings.empty() && !merged.gaps.empty())
    throw CannotTest("nothing was found, but the campaign is incomplete: " + merged.gaps[0]);
  return exit_status_of(merged.summary);
}

}  // namespace

void add_merge(CommandLine& command_line) {
  Subcommand command =
      command_line.add("merge", "Join the shards of a campaign, and say if one is missing",
                       "layoutfuzz merge shards/* --out nightly");
  const auto options = std::make_shared<MergeOptions>();
  command.repeated("parts", "DIR", "Saved campaigns",
                   [options](const std::string& path) { options->parts.emplace_back(path); });
  command.option("--out", "DIR", "Where to save the result (default: a new layoutfuzz-out[-N])",
                 [options](const std::string& path) { options->out = path; });
  command.runs([options] { return merge(*options); });
}

}  // namespace layoutfuzz
