// The options that shape a search.
#pragma once

#include "harness/campaign/campaign.h"
#include "tools/cli/engine_options.h"
#include "tools/cli/target_options.h"

namespace layoutfuzz {

struct SearchOptions {
  void declare(Subcommand& command);
  // Only those under which the same target always gets the same, whole answer.
  void declare_repeatable(Subcommand& command);

  TargetOptions target;
  std::vector<std::string> patterns;
  CampaignOptions campaign;
  EngineOptions engine;
  std::optional<std::int64_t> max_elements;
  std::optional<double> deadline;
  bool large = false;
  bool resume = false;
  bool sets_special_cases_aside = false;  // Not in a gate, where no finding may mask another.
};

}  // namespace layoutfuzz
