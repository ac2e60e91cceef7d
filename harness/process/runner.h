// Runs cases in a worker, and replaces the worker whenever it dies. One thread uses it at a time.
#pragma once

#include <deque>
#include <set>

#include "harness/process/case_runner.h"
#include "harness/process/launcher.h"

namespace layoutfuzz {

struct SearchResult {
  std::int64_t next = 0;
  double seconds = 0;  // Without a worker's first start, or `waited`.
  Tally tally;
  std::vector<Note> notes;
  std::optional<Failure> failure;  // With only those symptoms that no known fault explains.
  double waited = 0;               // Seconds, for a call that never returned.
  bool leaves_doubt = false;       // The deadline cut off a call that may hang or crash.
};

class Runner final : public CaseRunner {
 public:
  // On `device`, or else the launcher's own.
  explicit Runner(Launcher& launcher, std::string device = "")
      : launcher_(launcher), device_(std::move(device)) {}
  ~Runner() override;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  Json describe(const std::vector<std::string>& base_names);
  SearchResult search(const Subject& subject, const SearchRequest& request);
  // See Tester::differentiable_results.
  std::vector<bool> differentiable_results(const Subject& subject);
  // Both give nothing where the worker dies.
  Location locate(const Subject& subject, const Json& input, const Symptom& symptom,
                  double timeout);
  ScriptPlan public_names(const Subject& subject);
  ScriptRunner& scripts() { return launcher_.scripts(); }
  // Returns the previous supervision.
  Supervision supervise(const Supervision& next) { return std::exchange(supervision_, next); }

  const Settings& settings() const override { return launcher_.settings(); }
  Trial attempt(const Subject& subject, const Json& input, const TrialOptions& options,
                double timeout) override;
  std::optional<Verdict> check_on_vendor_route(const Subject& subject, const Json& input) override;
  std::optional<Json> draw(const Subject& subject, const DrawSettings& settings,
                           std::int64_t number) override;
  std::optional<Json> complete(const Subject& subject, const Json& input) override;
  std::int64_t candidate_calls() const override { return candidate_calls_; }
  void refresh() override;
  void warm_up() override;
  void prepare_spares(std::size_t count) override;
  double setup_seconds() const override { return launcher_.setup_seconds(); }
  void allow_for_setup(double seconds) override { launcher_.allow_for_setup(seconds); }

 private:
  using Spares = std::deque<std::unique_ptr<WorkerProcess>>;

  // A reply, with what the board showed before its worker may have been replaced.
  struct Exchange {
    Reply reply;
    bool was_fresh = false;     // It ended in its worker's first case.
    bool has_outgrown = false;  // The worker answered, but holds too much memory to go on.
    std::int64_t tries = 0;
    std::int64_t case_number = 0;
    FamilySet expected = 0;
    Coverage coverage;
    std::optional<Tally> tally;  // Of a search.

    const Death* death() const { return std::get_if<Death>(&reply); }
    bool is_aftermath() const {
      return death() != nullptr && death()->may_be_aftermath() && !was_fresh;
    }
  };

  WorkerProcess& worker();
  void retire();
  void choose_queues(bool has_one);
  Exchange exchange(const Subject& subject, const Action& action, double timeout);
  Exchange ask(const Subject& subject, const Action& action, double timeout);
  std::optional<Json> ask_for_case(const Subject& subject, const Action& action);
  bool was_killed_by_chance(const Death& death, std::int64_t number);
  void account_for_death(const Exchange& ended, const Subject& subject,
                         const SearchRequest& request, SearchResult& result);

  Launcher& launcher_;
  std::string device_;
  std::unique_ptr<WorkerProcess> worker_;
  Spares spares_;
  Spares set_aside_;
  std::set<std::string> defined_;  // The keys of the operators that the worker knows.
  Supervision supervision_;
  bool wants_fresh_worker_ = false;  // Only the first worker may be an earlier target's.
  bool lost_in_search_ = false;
  bool has_one_queue_ = false;  // Of the worker and its spares.
  std::int64_t candidate_calls_ = 0;
  std::int64_t killed_at_ = -1;  // The case of a search, and how often in a row.
  int kills_ = 0;
};

}  // namespace layoutfuzz
