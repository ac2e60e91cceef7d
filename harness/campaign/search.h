// The search of `run` and `gate`: plans a campaign from the options, runs it and saves it.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/campaign/operator_choice.h"

namespace layoutfuzz {

// An --engine other than the random one, which a campaign has by itself.
class SearchEngine {
 public:
  virtual ~SearchEngine() = default;

  // Throws for what cannot work, before anything is written.
  virtual void check(const std::vector<Subject>& subjects) const = 0;
  // Makes the campaign search with this engine. `campaign.out` exists by now.
  virtual void install(Runner& runner, const std::vector<Subject>& subjects,
                       CampaignOptions& campaign) const = 0;
};

struct SearchOptions {
  std::vector<std::string> patterns;
  CampaignOptions campaign;  // What depends on the target is filled in once that is open.
  std::optional<std::int64_t> max_elements;
  std::optional<double> deadline;
  std::vector<std::string> without;  // The names of checks.
  bool large = false;
  bool resume = false;
  bool sets_special_cases_aside = false;  // Not in a gate, where no finding may mask another.
  const SearchEngine* engine = nullptr;
  std::string command;  // As typed, for the record.
};

// Called one at a time.
struct SearchEvents {
  Notify notify;
  std::function<void(const Reproducer&, const std::filesystem::path& file)> found;
  std::function<void(const Status&)> progressed;
  std::function<void(const Note&)> troubled;  // One of several operators could not be tested.
  std::function<void(const Summary&, const std::filesystem::path& folder)> ended;
};

// `earlier` are findings from elsewhere, to be saved with the campaign's own.
Summary run_search(OpenTarget& target, const SearchOptions& options, OperatorChoice choice,
                   const std::vector<Reproducer>& earlier, const SearchEvents& events);

}  // namespace layoutfuzz
