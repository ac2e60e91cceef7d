// Decides which cases of which operator a job runs next. It is not thread-safe.
//
// Every operator's first group runs before any second, and every second before the rest. After
// that a fixed number of cases is only dealt out, while a time limit favours operators that still
// show something new, after those that compiling has left few cases. An operator stays with the job
// whose worker has compiled its kernels. Its other forms mostly need the same, so two jobs avoid
// running them at once.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "generators/draw/settings.h"
#include "harness/campaign/shard.h"
#include "oracles/verdict/tally.h"
#include "support/stopwatch.h"

namespace layoutfuzz {

struct Budget {
  std::optional<double> seconds;      // For the whole search.
  std::optional<std::int64_t> cases;  // For each operator.
  int jobs = 1;
  double longest_slice = 0.5;  // Seconds.
  std::int64_t group_size = kGroupSize;
};

struct Slice {
  std::size_t op = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;  // Exclusive.
  double seconds = 0;
};

// What some cases of an operator came to.
struct Yield {
  std::int64_t checked = 0;
  std::int64_t decided = 0;  // They passed or failed.
  double compile_seconds = 0;

  static Yield of(const Tally& tally) {
    return {tally.cases,
            tally.of(Outcome::kPassed) - tally.hollow_passes + tally.of(Outcome::kFailed),
            tally.compile_seconds};
  }
};

// Where one operator stands when a campaign starts or resumes.
struct ResumePoint {
  std::vector<CaseRange> open;  // Still to run.
  std::int64_t done = 0;
  double seconds = 0;
  Yield yield;
  std::string stem;  // The same for all forms of an operator: see bare_operator().
};

class Scheduler {
 public:
  Scheduler(const std::vector<ResumePoint>& operators, Budget budget, double search_seconds = 0);

  // Nothing when the budget is spent, or all that is left is held or in other jobs' hands.
  std::optional<Slice> take(int job);
  // The job's worker is ready, and the time of its slice runs from now.
  void start(int job) { assignments_.at(job).clock.emplace(); }
  // The cases before `next` of the job's slice have run; the others are dealt again.
  void give_back(int job, std::int64_t next, double seconds, const Yield& yield = {});

  // Deals none of its cases from `number` on; without a number, all again.
  void hold(std::size_t op, std::optional<std::int64_t> number);
  // While a failure of it is triaged, it is dealt only to a job with nothing else to do.
  void set_in_triage(std::size_t op, bool is_so) { operators_[op].is_in_triage = is_so; }
  void note_novelty(std::size_t op) { operators_[op].quiet_seconds = 0; }
  void note_finding(std::size_t op);
  // For the triage of an operator that had a finding already.
  void charge_further_triage(double seconds) { further_triage_seconds_ += seconds; }
  // Deals no more of its cases, as when every one would fail alike.
  void close(std::size_t op) { operators_[op].is_closed = true; }

  bool is_in_triage(std::size_t op) const { return operators_[op].is_in_triage; }
  // Whether to put off triage in operators that have a finding already, as others need the time.
  bool should_further_triage_wait() const;
  bool has_finding(std::size_t op) const { return operators_[op].findings > 0; }
  // See CompileBudget.
  double compile_credit(std::size_t op) const;
  bool is_closed(std::size_t op) const { return operators_[op].is_closed; }
  // In order, with the slices that are out.
  std::vector<CaseRange> unfinished(std::size_t op) const;
  bool has_slices_out() const { return !assignments_.empty(); }
  // Time spent searching, as if all jobs had searched at once.
  double search_seconds() const { return spent_ / budget_.jobs; }
  bool is_out_of_time() const { return unpromised_seconds() <= 0; }
  // Whether the job's slice has overrun so far that it should be dropped: past the time limit, or
  // at the cost of operators that have had no turn.
  bool is_overdue(int job) const;
  // From 0 to 1.
  double progress() const;

 private:
  struct Progress {
    std::map<std::int64_t, std::int64_t> open;  // First case to last.
    std::int64_t held_from = INT64_MAX;
    std::int64_t done = 0;
    double seconds = 0;
    Yield yield;
    double quiet_seconds = 0;  // Since it last showed something new.
    int findings = 0;
    int jobs = 0;
    int home = -1;         // The job that ran it last.
    std::size_t stem = 0;  // In stem_jobs_.
    bool is_in_triage = false;
    bool is_closed = false;

    bool can_be_dealt() const {
      return !is_closed && !open.empty() && open.begin()->first < held_from;
    }
    bool is_thin() const;
  };
  struct Assignment {
    Slice slice;
    std::optional<Stopwatch> clock;

    double age() const { return clock ? clock->seconds() : 0; }
  };
  using Rank = std::tuple<int, double, bool, double>;

  Rank rank_of(const Progress& progress, int job, double opening) const;
  std::int64_t slice_cases(const Progress& progress, double seconds) const;
  double fair_share() const;
  std::ptrdiff_t untried() const;
  double opening_seconds(double left) const;
  bool is_opening(const Progress& progress, double opening) const;
  double unpromised_seconds() const;

  Budget budget_;
  std::vector<Progress> operators_;
  std::vector<int> stem_jobs_;             // How many jobs run some form of each operator.
  std::map<int, Assignment> assignments_;  // By job.
  double spent_ = 0;                       // Summed over jobs.
  double further_triage_seconds_ = 0;
  double total_cases_ = 0;
  double first_turns_ = 0;
  double first_turns_overrun_ = 0;  // Seconds.
};

}  // namespace layoutfuzz
