// Runs cases in a worker, and replaces the worker whenever it dies. One thread uses it at a time.
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "generators/domain/domain.h"
#include "harness/process/launcher.h"
#include "harness/protocol/search_request.h"
#include "reports/formats/summary.h"

namespace layoutfuzz {

// An operator under test.
struct Subject {
  Subject(std::string op_name, Json op_definition)
      : name(std::move(op_name)), definition(std::move(op_definition)) {}

  std::string name;
  Json definition;
};

struct Failure {
  Json input;
  Verdict verdict;
  std::int64_t number = -1;  // In the search; -1 for a case from elsewhere.
  Coverage coverage;         // Where the search counted it.
};

struct SearchResult {
  std::int64_t next = 0;
  double seconds = 0;  // Without a worker's first start, or `waited`.
  Tally tally;
  std::vector<Note> notes;
  std::optional<Failure> failure;  // With only those symptoms that no known fault explains.
  double waited = 0;               // Seconds, for a call that never returned.
  bool leaves_doubt = false;       // The deadline cut off a call that may hang or crash.
};

struct Trial {
  Verdict verdict;  // Of the last try.
  std::int64_t tries = 0;
};

class Runner {
 public:
  // On `device`, or else the launcher's own.
  explicit Runner(Launcher& launcher, std::string device = "")
      : launcher_(launcher), device_(std::move(device)) {}

  const Settings& settings() const { return launcher_.settings(); }
  Launcher& launcher() { return launcher_; }
  Json describe(const std::vector<std::string>& base_names);
  SearchResult search(const Subject& subject, const SearchRequest& request);
  std::optional<Json> draw(const Subject& subject, const DrawSettings& settings,
                           std::int64_t number);
  std::optional<Json> complete(const Subject& subject, const Json& input);
  // See Tester::differentiable_results.
  std::vector<bool> differentiable_results(const Subject& subject);
  // A death is a verdict too. Like all that asks a worker, these throw OutOfTime.
  Trial attempt(const Subject& subject, const Json& input, const TrialRequest& request,
                double timeout);
  Verdict check(const Subject& subject, const Json& input, bool full, double timeout) {
    return attempt(subject, input, {.full = full}, timeout).verdict;
  }
  // For an ordinary call.
  double timeout() const { return settings().timeout + launcher_.setup_seconds(); }
  bool is_on_cpu() const { return settings().device == "cpu"; }

  // The next case meets a candidate that has never been called.
  void refresh();
  // Waits for a worker, unless a search lost the last one: replacing that is part of the search.
  void warm_up();
  // Starts workers now that will be needed soon. Worth it where loading takes seconds.
  void prepare_spare(std::size_t count = 1);
  // Returns what held before.
  Supervision supervise(const Supervision& next) { return std::exchange(supervision_, next); }
  std::int64_t candidate_calls() const { return candidate_calls_; }

 private:
  WorkerProcess& worker();
  Reply ask(const Subject& subject, Json request, double timeout, SearchResult* counts = nullptr);
  Reply ask_again_if_lost(const Subject& subject, const Json& request, double timeout);
  std::optional<Json> ask_for_case(const Subject& subject, const Json& request);
  bool was_killed_by_chance(const Death& death, std::int64_t number);
  bool is_leak(const Death& death) const;
  void account_for(const Death& death, const Subject& subject, const SearchRequest& request,
                   SearchResult& result);
  void retire();

  Launcher& launcher_;
  std::string device_;
  std::unique_ptr<WorkerProcess> worker_;
  std::deque<std::unique_ptr<WorkerProcess>> spares_;
  std::set<std::string> defined_;  // The operators that the worker knows.
  Supervision supervision_;
  bool lost_in_search_ = false;
  bool was_fresh_ = false;  // The last request ended in its worker's first case.
  std::int64_t candidate_calls_ = 0;
  std::int64_t last_tries_ = 0;
  std::int64_t killed_at_ = -1;  // The case of a search, and how often in a row.
  int kills_ = 0;
  FamilySet last_expected_ = 0;
  Coverage last_coverage_;
};

}  // namespace layoutfuzz
