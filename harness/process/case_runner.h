// All that triage needs of workers. A Runner has real ones, and the unit tests a scripted kernel.
#pragma once

#include <optional>

#include "harness/process/subject.h"
#include "reports/formats/settings.h"

namespace layoutfuzz {

struct Failure {
  Json input;
  Verdict verdict;
  std::int64_t number = -1;  // In the search; -1 for a case from elsewhere.
  Coverage coverage;         // Where the search counted it.
};

struct Trial {
  Verdict verdict;  // Of the last try.
  std::int64_t tries = 0;
};

// Whatever asks a worker throws OutOfTime once the deadline has passed.
class CaseRunner {
 public:
  virtual ~CaseRunner() = default;

  virtual const Settings& settings() const = 0;
  bool is_on_cpu() const { return settings().device == "cpu"; }

  // A death is a verdict too.
  virtual Trial attempt(const Subject& subject, const Json& input, const TrialOptions& options,
                        double timeout) = 0;
  Verdict check(const Subject& subject, const Json& input, bool full, double timeout) {
    return attempt(subject, input, {.full = full}, timeout).verdict;
  }
  // The verdict of the vendor's own kernel. Nothing unless the settings describe that route.
  virtual std::optional<Verdict> check_on_vendor_route(const Subject& subject,
                                                       const Json& input) = 0;
  // A case of the search, by its number.
  virtual std::optional<Json> draw(const Subject& subject, const DrawSettings& settings,
                                   std::int64_t number) = 0;
  // See Probe::complete.
  virtual std::optional<Json> complete(const Subject& subject, const Json& input) = 0;
  virtual std::int64_t candidate_calls() const = 0;

  // The next case meets a candidate that has never been called.
  virtual void refresh() = 0;
  // Waits for a worker, unless a search lost the last one: replacing that is part of the search.
  virtual void warm_up() = 0;
  // Starts workers now that will be needed soon. Worth it where loading takes seconds.
  virtual void prepare_spares(std::size_t count) = 0;

  // What a call may take beyond --timeout, since the target was seen to set itself up slowly.
  virtual double setup_seconds() const = 0;
  virtual void allow_for_setup(double seconds) = 0;
  // For an ordinary call.
  double timeout() const { return settings().timeout + setup_seconds(); }
};

}  // namespace layoutfuzz
