// The options that shape a search, and running one with live output.
#pragma once

#include "harness/supervisor/campaign.h"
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
  bool large = false;
  bool resume = false;
};

std::vector<Subject> choose_subjects(const OpenTarget& target, const SearchOptions& options);

// Prints each finding as it is confirmed.
Summary run_search(OpenTarget& target, const SearchOptions& options);
// `earlier` are findings from elsewhere, to be saved with the campaign's own.
Summary run_search(OpenTarget& target, const SearchOptions& options, std::vector<Subject> subjects,
                   const std::vector<Reproducer>& earlier);

// By the Contract. Throws CannotTest when no case was really tested.
int exit_status_of(const Summary& summary);

}  // namespace layoutfuzz
