// A Probe whose fault is a predicate on the call, and which answers only so many times, or until it
// is told that time is up.
#pragma once

#include <functional>

#include "generators/case/case_json.h"
#include "generators/shrink/probe.h"
#include "support/json.h"

namespace layoutfuzz {

class PredicateProbe final : public Probe {
 public:
  explicit PredicateProbe(std::function<bool(const Call&)> is_faulty,
                          std::int64_t budget = INT64_MAX)
      : is_faulty_(std::move(is_faulty)), budget_(budget) {}

  ProbeResult run(const Json& candidate) override {
    if (exhausted()) return ProbeResult::kUnknown;
    --budget_;
    return is_faulty_(case_from_json(candidate).call) ? ProbeResult::kFails : ProbeResult::kPasses;
  }
  bool exhausted() const override { return budget_ == 0 || is_out_of_time_; }
  bool is_out_of_time() const override { return is_out_of_time_; }
  std::optional<Json> complete(const Json& candidate) override { return candidate; }
  void end_time() { is_out_of_time_ = true; }

 private:
  std::function<bool(const Call&)> is_faulty_;
  std::int64_t budget_;
  bool is_out_of_time_ = false;
};

}  // namespace layoutfuzz
