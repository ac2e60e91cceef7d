// The Probe that shrinking and explaining ask: it owns the budget and remembers every answer.
#pragma once

#include <unordered_map>

#include "harness/supervisor/runner.h"

namespace layoutfuzz {

// What it takes to see a failure again.
struct Conditions {
  Kind family = Kind::kWrongValue;
  double timeout = 0;
  int tries = 1;             // More than one for a flaky failure.
  bool needs_fresh = false;  // The kernel keeps state between calls.
};

class CaseProbe final : public Probe {
 public:
  CaseProbe(Runner& runner, const Subject& subject, Conditions conditions, std::int64_t budget)
      : runner_(runner), subject_(subject), conditions_(conditions), budget_(budget) {}

  bool fails(const Json& candidate) override;
  bool exhausted() const override { return budget_ <= 0; }
  std::optional<Json> complete(const Json& candidate) override;

  void assume_failing(const Json& candidate);
  void extend_budget(std::int64_t calls) { budget_ = std::max<std::int64_t>(budget_, 0) + calls; }
  // The first failure of each other family that was met on the way.
  std::vector<Failure>& others() { return others_; }
  // The last wrong result or stray write among them, and so the nearest to the minimal case.
  const std::optional<Failure>& last_mild() const { return last_mild_; }

 private:
  Runner& runner_;
  const Subject& subject_;
  Conditions conditions_;
  std::int64_t budget_;
  std::unordered_map<std::uint64_t, bool> answers_;
  std::vector<Failure> others_;
  std::optional<Failure> last_mild_;
};

}  // namespace layoutfuzz
