// A search over many operators by several jobs, saved as it goes.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>

#include "harness/supervisor/investigation.h"
#include "harness/supervisor/ledger.h"
#include "harness/supervisor/scheduler.h"

namespace layoutfuzz {

struct CampaignOptions {
  Budget budget;
  DrawSettings draw;
  bool fail_fast = false;
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  std::filesystem::path out;
};

struct Status {
  double progress = 0;  // From 0 to 1.
  double search_seconds = 0;
  std::int64_t cases = 0;
  std::size_t findings = 0;
  int shrinking = 0;  // Jobs.
};

// Called one at a time.
struct CampaignEvents {
  std::function<void(const Reproducer&)> found;
  std::function<void(const Status&)> progressed;  // Several times a second.
};

class Campaign {
 public:
  Campaign(Launcher& launcher, std::vector<Subject> subjects, CampaignOptions options,
           Json environment, CampaignEvents events);

  // `first` is a runner that is already warm. An interruption ends it early, with all saved.
  Summary run(Runner& first);

 private:
  void work(Runner& runner);
  std::optional<Slice> next_slice(std::optional<std::size_t> recent);
  void record(const Slice& slice, const SearchResult& result);
  void follow_up(Runner& runner, std::size_t op, Failure failure);
  bool claim(std::size_t op, const Json& input, Kind family);
  void conclude(std::size_t op, Kind family, Conclusion& conclusion);
  void watch();

  Launcher& launcher_;
  const std::vector<Subject> subjects_;
  const CampaignOptions options_;
  CampaignEvents events_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  Scheduler scheduler_;
  std::vector<Ledger> ledgers_;
  std::vector<bool> under_study_;
  Summary summary_;
  Status status_;
  int working_ = 0;
  bool stopping_ = false;
  std::exception_ptr error_;
};

}  // namespace layoutfuzz
