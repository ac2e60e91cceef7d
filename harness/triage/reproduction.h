// Finds out what it takes to see a failure again, when once more in the same worker is not enough.
#pragma once

#include <functional>

#include "harness/triage/case_probe.h"

namespace layoutfuzz {

// The case that ran so many before the failure, if there was one.
using EarlierCases = std::function<std::optional<Json>(std::int64_t)>;

struct Reproduction {
  Failure failure;  // With the earlier calls that it needs.
  ReproOptions conditions;
};

class ReproFinder {
 public:
  // `seconds` bounds the repeating of one case.
  ReproFinder(Runner& runner, const Subject& subject, Family family, double seconds)
      : runner_(runner), subject_(subject), family_(family), seconds_(seconds) {}

  // Tries ever more costly ways in a fresh worker: alone, repeated, after the calls before it.
  std::optional<Reproduction> find(const Json& input, const EarlierCases& earlier);
  // Nothing unless the case both fails and passes.
  std::optional<Reproduction> find_flaky(const Json& input);

 private:
  struct Sample {
    std::int64_t runs = 0;
    std::int64_t failures = 0;
  };

  ReproOptions conditions() const { return {family_, runner_.timeout()}; }
  bool fails_when_fresh(const Json& input, int times);
  void extend(Sample& sample, const Json& input, std::int64_t most_runs);
  std::optional<Reproduction> flaky(const Json& input, const Sample& sample) const;
  std::optional<Reproduction> steady(Json input) const;
  std::optional<Reproduction> after_earlier_cases(Json input, const EarlierCases& earlier,
                                            std::initializer_list<std::int64_t> reaches);

  Runner& runner_;
  const Subject& subject_;
  Kind family_;
  double seconds_;
  Verdict last_failure_;
  Json before_ = Json::array();
};

}  // namespace layoutfuzz
