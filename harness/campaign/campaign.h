// A search over many operators by several jobs, saved as it goes.
//
// With a fixed number of cases, each operator's failures are triaged in the order of their cases,
// and a case counts as run only once its failure has been triaged. So the findings do not depend on
// the number of jobs, nor on where a campaign was killed and resumed.
#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>

#include "harness/campaign/checkpoint.h"
#include "harness/campaign/scheduler.h"
#include "harness/process/runner.h"
#include "harness/target/size_learner.h"
#include "harness/triage/triage.h"
#include "reports/formats/severity.h"
#include "reports/formats/summary.h"

namespace layoutfuzz {

// Called by every job at once, each with its own runner. It should return after `request.seconds`
// or `request.last - request.first` cases, with `next` as `request.first` plus the number that ran.
using SearchStep = std::function<SearchResult(Runner&, const Subject&, const SearchRequest&)>;

struct CampaignOptions {
  Budget budget;
  DrawSettings draw;
  bool fail_fast = false;
  Severity least_severity = Severity::kLow;  // A milder finding fails neither that nor a gate.
  std::function<bool(const Reproducer&)> is_tolerated;  // If set, `fail_fast` goes on past these.
  std::int64_t shrink_budget = kDefaultShrinkBudget;
  std::optional<double> shrink_seconds;  // For each operator.
  Primitives* primitives = nullptr;
  SizeLearner* sizes = nullptr;
  std::filesystem::path out;
  Shard shard;
  std::vector<std::string> devices;  // Dealt to the jobs in turn. Empty for the settings' own.
  std::optional<std::int64_t> memory_limit;  // Bytes for each worker.
  SearchStep search = &Runner::search;
};

struct Status {
  double progress = 0;  // From 0 to 1.
  double search_seconds = 0;
  std::int64_t cases = 0;
  std::size_t findings = 0;
  std::set<std::string> shrinking;  // Operators.
};

// Called one at a time.
struct CampaignEvents {
  std::function<void(const Reproducer&)> found;
  std::function<void(const Status&)> progressed;  // Several times a second.
  std::function<void(const Note&)> troubled;      // One of several operators could not be tested.
};

class Campaign {
 public:
  // `start` has the settings and the environment, and when resuming all that was saved.
  Campaign(Launcher& launcher, std::vector<Subject> subjects, CampaignOptions options,
           Summary start, CampaignEvents events);

  // `first` is a runner that is already warm. An interruption ends it early, with all saved. An
  // operator that the harness cannot test does not stop the others: the campaign is then
  // unfinished, and unless it has findings, the first such error is thrown at its end. It is
  // unfinished too when the deadline cuts off a triage, a long call, or some of its fixed cases.
  Summary run(Runner& first);

 private:
  // Cases that have run, the last of which may have failed.
  struct PendingFailure {
    CaseRange cases;
    SearchResult result;
  };
  struct OperatorState {
    KnownFaults known;
    std::map<std::int64_t, PendingFailure> pending;  // By first case.
    std::map<std::string, std::int64_t> origins;
    int harness_errors = 0;
  };
  using Lock = std::unique_lock<std::mutex>;

  std::vector<ResumePoint> restore();
  Checkpoint checkpoint_of(std::size_t op);
  Summary snapshot() const;
  bool has_fixed_cases_left() const;
  void work(int job, Runner& runner);
  // These three let go of the lock while they wait for a worker or the disk.
  void search(int job, const Slice& slice, Runner& runner, Lock& lock);
  void triage_next_failure(std::size_t op, Runner& runner, Lock& lock);
  void save(Lock& lock);
  SearchRequest request_for(const Slice& slice) const;
  bool may_search_past_pending(std::size_t op) const;
  void hold_at_pending(std::size_t op);
  std::optional<std::size_t> next_triage() const;
  void commit(std::size_t op, const SearchResult& result);
  void report(std::size_t op, Reproducer finding, std::int64_t origin);
  std::set<std::string> cut_short_findings(std::size_t op, std::int64_t origin) const;
  void withdraw(const std::set<std::string>& ids);
  bool is_tolerated(const Reproducer& finding) const {
    return options_.is_tolerated && options_.is_tolerated(finding);
  }
  bool has_failed_fast() const;
  void close_if_hopeless(std::size_t op);
  void note_harness_error(std::size_t op, const std::exception& error);
  void stop(std::exception_ptr error);
  void watch(Lock& lock);

  Launcher& launcher_;
  const std::vector<Subject> subjects_;
  const CampaignOptions options_;
  CampaignEvents events_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::atomic<bool>> overdue_;  // By job.

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  Summary summary_;
  std::vector<OperatorState> operators_;
  Scheduler scheduler_;
  std::set<std::size_t> waiting_;  // Operators with a pending failure and none in triage.
  Status status_;
  int working_ = 0;
  bool has_unsaved_finding_ = false;
  bool is_cut_short_ = false;
  std::vector<std::filesystem::path> withdrawn_;  // Removed once the summary no longer lists them.
  std::set<std::string> told_errors_;  // A library that does not import fails each operator alike.
  std::exception_ptr error_;
  std::exception_ptr harness_error_;
};

}  // namespace layoutfuzz
