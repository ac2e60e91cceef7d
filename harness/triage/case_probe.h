// The Probe that shrinking and explaining ask: it owns the budget and remembers every answer.
#pragma once

#include <deque>
#include <unordered_map>

#include "harness/process/case_runner.h"
#include "support/stopwatch.h"

namespace layoutfuzz {

// What it takes to see a failure again.
struct ReproOptions {
  Family family = Family::kWrongResult;
  double timeout = 0;
  std::int64_t tries = 1;      // More than one for a flaky failure.
  int repeats = 1;             // How often in a row it must fail, where another fault is flaky.
  bool needs_fresh = false;    // The kernel keeps state between calls.
  bool is_generic = false;     // See Compiling.
  bool has_one_queue = false;  // See TrialOptions.
};

// One call, in a fresh worker if the options need that. `full` is as in TrialOptions.
Verdict check_as(CaseRunner& runner, const Subject& subject, const Json& input,
                 const ReproOptions& options, bool full);

class CaseProbe final : public Probe {
 public:
  CaseProbe(CaseRunner& runner, const Subject& subject, ReproOptions options)
      : runner_(runner), subject_(subject), options_(options) {}

  ProbeResult run(const Json& candidate) override;
  bool exhausted() const override { return budget_ <= 0 || is_out_of_time(); }
  bool is_out_of_time() const override { return clock_.seconds() >= seconds_; }
  std::optional<Json> complete(const Json& candidate) override;

  // From now on, on top of the calls that are left.
  void allow(std::int64_t calls, double seconds);
  void assume_failing(const Failure& failure);
  // Nothing unless the case has failed.
  std::optional<Verdict> verdict_on(const Json& input) const;
  // The last few cases that failed, the latest last.
  const std::deque<Json>& failed() const { return failed_; }
  // Whether some case failed many times in a row, and then passed.
  bool saw_waning() const { return saw_waning_; }
  // The first failure of each other family that was met on the way.
  std::vector<Failure>& others() { return others_; }
  // The last wrong result or stray write among them, and so the nearest to the minimal case.
  const std::optional<Failure>& last_mild() const { return last_mild_; }

 private:
  std::optional<Verdict> failure_of(const Json& candidate);
  void note_other(const Json& candidate, const Verdict& verdict);

  CaseRunner& runner_;
  const Subject& subject_;
  ReproOptions options_;
  std::int64_t budget_ = 0;
  Stopwatch clock_;
  double seconds_ = 0;
  std::unordered_map<std::uint64_t, std::optional<Verdict>> answers_;  // Nothing for a pass.
  std::deque<Json> failed_;
  bool saw_waning_ = false;
  std::vector<Failure> others_;
  std::optional<Failure> last_mild_;
};

}  // namespace layoutfuzz
