// Finds out what it takes to see a failure again, when once more in the same worker is not enough.
#pragma once

#include <functional>

#include "harness/triage/case_probe.h"

namespace layoutfuzz {

// Seconds for which one case is repeated to see whether it is flaky.
inline constexpr double kLongestSampling = 15;

struct TimeLimit {
  double seconds = 0;
  Stopwatch clock;

  double left() const { return seconds - clock.seconds(); }
};

// The case that ran so many before the failure, if there was one.
using EarlierCases = std::function<std::optional<Json>(std::int64_t)>;

struct Reproduction {
  Failure failure;  // With the earlier calls that it needs.
  ReproOptions options;
};

class ReproFinder {
 public:
  // `seconds` bounds the repeating of one case.
  ReproFinder(CaseRunner& runner, const Subject& subject, Family family, double seconds)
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

  ReproOptions options() const { return {family_, runner_.timeout()}; }
  bool fails_when_fresh(const Json& input, int times);
  void extend(Sample& sample, const Json& input, std::int64_t most_runs);
  std::optional<Reproduction> flaky(const Json& input, const Sample& sample) const;
  std::optional<Reproduction> steady(Json input) const;
  std::optional<Reproduction> after_earlier_cases(Json input, const EarlierCases& earlier,
                                                  std::initializer_list<std::int64_t> reaches);

  CaseRunner& runner_;
  const Subject& subject_;
  Family family_;
  double seconds_;
  Verdict last_failure_;
  std::vector<Json> before_;
};

}  // namespace layoutfuzz
