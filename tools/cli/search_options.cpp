#include "tools/cli/search_options.h"

#include "generators/case/case_json.h"
#include "support/text.h"

namespace layoutfuzz {

void SearchOptions::declare(Subcommand& command) {
  declare_repeatable(command);
  command.option(
      "--time", "30s", "How long to search; shrinking is extra",
      [this](const std::string& text) { campaign.budget.seconds = parse_duration(text); });
  command.flag("--fail-fast", "End the search at the first finding", campaign.fail_fast);
  command.option("--shard", "I/N|auto", "Run one of N parts; auto asks Slurm or Kubernetes which",
                 [this](const std::string& text) { campaign.shard = parse_shard(text); });
  command.flag("--resume", "Continue the campaign in --out, if there is one", resume);
  engine.declare(command);
}

void SearchOptions::declare_repeatable(Subcommand& command) {
  target.declare(command);
  command.repeated("--op", "NAME",
                   "aten::argmin, argmin, add.Tensor or a glob (default: all that the target has)",
                   [this](const std::string& text) {
                     for (const std::string& pattern : split(text)) patterns.push_back(pattern);
                   });
  command.number("--seed", "The seed of all cases (default 0)", 0, INT64_MAX,
                 [this](std::int64_t seed) { campaign.draw.seed = seed; });
  command.number("--cases", "Cases for each operator, the same in every run", 1, INT64_MAX / 2,
                 [this](std::int64_t count) { campaign.budget.cases = count; });
  command.number("--jobs", "Workers at once (default 1)", 1, 256,
                 [this](std::int64_t count) { campaign.budget.jobs = static_cast<int>(count); });
  command.option(
      "--dtypes", "LIST", "Only these, as in fp32,bf16",
      [this](const std::string& text) { campaign.draw.dtypes = parse_dtype_set(split(text)); });
  command.number("--max-elements",
                 "The most elements in one tensor (default 262144; 256 when interpreted)", 1,
                 kMaxCaseElements / 4, [this](std::int64_t count) { max_elements = count; });
  command.flag("--large", "Add views that span more than 2^31 elements, of up to 9 GiB each",
               large);
  command.flag("--guard",
               "Place tensors flush against unmapped memory, so that any over-read faults",
               campaign.draw.guard);
  command.number("--shrink-budget", "The most cases tried in shrinking one finding (default 600)",
                 0, INT32_MAX, [this](std::int64_t count) { campaign.shrink_budget = count; });
  command.option(
      "--shrink-time", "150s",
      "The longest that one operator's failures are studied (default 150s; 10m on a device)",
      [this](const std::string& text) { campaign.shrink_seconds = parse_duration(text); });
  command.option("--deadline", "10m", "End within this wall-clock time, with everything included",
                 [this](const std::string& text) { deadline = parse_duration(text); });
  command.option("--devices", "LIST",
                 "Deal these to the jobs, as in cuda:0,cuda:2 (default for cuda: every GPU)",
                 [this](const std::string& text) { campaign.devices = split(lowercase(text)); });
  command.option(
      "--memory-limit", "4G",
      "Replace a worker that grows by more (default: half the memory, shared by the jobs)",
      [this](const std::string& text) { campaign.memory_limit = parse_bytes(text); });
  command.option("--out", "DIR", "Where to save the campaign (default: a new layoutfuzz-out[-N])",
                 [this](const std::string& text) { campaign.out = text; });
}

}  // namespace layoutfuzz
