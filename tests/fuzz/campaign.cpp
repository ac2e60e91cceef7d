// All that report, merge and --resume do with a summary.json before any worker starts.
#include "harness/campaign/checkpoint.h"
#include "harness/campaign/merging.h"
#include "reports/formats/suite.h"
#include "reports/pages/pages.h"
#include "support/text_file.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  static const std::filesystem::path finding = write_scratch_file(
      "findings/topk.json", read_file_bytes(LAYOUTFUZZ_SEEDS "/reproducer/topk.json"));
  const std::filesystem::path folder = write_scratch_file("summary.json", input).parent_path();
  const Summary summary = load_campaign_or_suite(folder);
  const Report report(summary, "out", &summary);
  for (const auto render :
       {text_page, markdown_page, html_page, junit_page, sarif_page, denylist_page})
    render(report);
  for (const auto& entry : summary.operators) {
    if (entry.second.checkpoint.is_null()) continue;
    within("checkpoint", [&] { checkpoint_from_json(entry.second.checkpoint); });
  }
  Merger merger;
  merger.add({"first", summary});
  merger.add({"second", summary});
  std::move(merger).finish();
}

}  // namespace layoutfuzz
