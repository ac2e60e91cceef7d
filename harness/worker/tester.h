// Draws and checks the cases of one operator: the worker's side of a Domain.
#pragma once

#include <optional>
#include <string>

#include "generators/draw/group.h"
#include "generators/draw/schedule.h"
#include "generators/trigger/trigger.h"
#include "oracles/verdict/decision.h"
#include "oracles/verdict/tally.h"
#include "support/json.h"

namespace layoutfuzz {

class Tester {
 public:
  virtual ~Tester() = default;

  // Each makes a case the current one. draw() is false when there is no such case.
  virtual bool draw(const DrawSettings& settings, std::int64_t number) = 0;
  virtual void load(const Json& input) = 0;
  // From a fuzzer's choices. Null when there is no such case.
  virtual const Call* draw_from(const DrawSettings&, ChoiceSource& /*problem*/,
                                ChoiceSource& /*layouts*/) {
    return nullptr;
  }

  // For steering: the kind of case that draw() would try for, and the current one where it is a
  // call that chance chose, and no plan.
  virtual Outsize outsize_of(const DrawSettings&, std::int64_t /*number*/) const {
    return Outsize::kNone;
  }
  virtual const Call* drawn_call() const { return nullptr; }

  // Whether case 0 is a call that the user gave.
  virtual bool has_example() const { return false; }
  virtual Json current() const = 0;
  virtual Coverage coverage() const = 0;
  virtual bool may_meet(const Trigger& trigger) const = 0;
  virtual Verdict check(Depth depth) = 0;
  // Of a symptom that the loaded case has shown.
  virtual Location locate(const Symptom&) { return {}; }
  // As NamesRequest says. Either is empty where there is none.
  virtual std::pair<std::string, std::string> public_names() { return {}; }
  // See Probe::complete. False when the case is invalid.
  virtual bool complete() { return true; }
  // For a backward pass: which floating results of the candidate can be differentiated.
  virtual std::vector<bool> differentiable_results() { return {}; }
};

}  // namespace layoutfuzz
