// Checks a call of an operator whose spec is a guess, and reports only what does not depend on that
// guess being right. docs/recording.md gives the argument.
//
// A call that nobody recorded first runs packed. If that is clean, another layout of the same
// values must agree with it. If it strays, that counts only where the powers of two on both sides
// of one of its sizes are clean. Floats that may be indices must not be what makes it fail.
#pragma once

#include <functional>
#include <map>

#include "generators/draw/problem_source.h"
#include "oracles/check/checker.h"

namespace layoutfuzz {

class GuessChecker {
 public:
  struct Helpers {
    std::function<bool(const Call&)> is_recorded;
    std::function<bool(Problem&)> complete;  // See Probe::complete.
  };

  GuessChecker(Checker& checker, const ProblemSource& source, Helpers helpers)
      : checker_(checker), source_(source), helpers_(std::move(helpers)) {}

  Verdict check(const Call& call, Depth depth);

 private:
  Verdict check_guess(const Call& call, Depth depth);
  // The first verdict on the packed call that is not clean, or else the last.
  Verdict try_packed(const Call& call, std::initializer_list<Poison> poisons);
  Verdict try_packed_amid_all(const Call& call);
  Verdict judge_unclean(const Call& call, const Verdict& packed, Depth depth);
  bool is_between_clean_sizes(const Call& call);
  bool is_clean_at(const Call& call, std::size_t tensor, int dim, std::int64_t size);

  Checker& checker_;
  const ProblemSource& source_;
  Helpers helpers_;
  // The layouts of a group share their values, and so what is known of their packed call.
  Call packed_;
  std::map<Poison, Verdict> verdicts_;
};

}  // namespace layoutfuzz
