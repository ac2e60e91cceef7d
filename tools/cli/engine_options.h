// The options that choose between the random engine and libFuzzer.
#pragma once

#include "harness/campaign/campaign.h"
#include "tools/cli/command_line.h"

namespace layoutfuzz {

class EngineOptions {
 public:
  void declare(Subcommand& command);
  // Throws for what cannot work, before anything is written.
  void check(const std::vector<Subject>& subjects) const;
  // `campaign.out` exists by now.
  void apply(Runner& runner, const std::vector<Subject>& subjects, CampaignOptions& campaign) const;

 private:
  bool is_guided_ = false;
  std::filesystem::path corpus_;
  bool minimises_ = false;
};

}  // namespace layoutfuzz
