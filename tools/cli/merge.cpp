#include "harness/campaign/campaign_folder.h"
#include "harness/campaign/merging.h"
#include "harness/campaign/special_cases.h"
#include "reports/render/campaign_text.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {

ExitStatus merge_command(const RunConfig& config) {
  const MergeOptions& options = config.merge;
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

}  // namespace layoutfuzz
