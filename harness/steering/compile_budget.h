// Rations compiling in a timed search. A compile takes as long as hundreds of calls, so after each
// one the search spends a while on cases whose kernels are compiled already.
#pragma once

#include <cstdint>
#include <optional>

#include "generators/draw/schedule.h"
#include "oracles/check/compiling.h"

namespace layoutfuzz {

class CompileBudget {
 public:
  // The seconds that an operator may still compile for, after that much of each. Negative is debt.
  static double credit_after(double search_seconds, double compile_seconds);

  explicit CompileBudget(double credit) : credit_(credit) {}

  // Each is for the next case, in this order. The first is false for one that is not worth drawing.
  bool admits(const DrawSettings& settings, std::int64_t number, Outsize kind);
  // Nothing for one that is not worth trying. A case that is `due` is never passed over.
  std::optional<Compiling> choose(const DrawSettings& settings, CallMode mode, bool is_due) const;
  void note_result(bool has_run, bool has_compiled);
  void charge(double seconds, bool has_compiled);

  // Whether the search should go on past its time, to use the kernel that it has just compiled.
  bool owes_cases(const DrawSettings& settings, std::int64_t next) const;
  void stop_compiling() { is_out_of_time_ = true; }

 private:
  struct GroupSoFar {
    std::int64_t number = -1;
    bool has_compiled = false;
    int runs = 0;
    int misses = 0;
  };

  bool can_afford_compile() const { return credit_ >= 0 && !is_out_of_time_; }

  double credit_;
  bool is_out_of_time_ = false;
  GroupSoFar group_;
  std::int64_t number_ = 0;
  Outsize kind_ = Outsize::kNone;
};

}  // namespace layoutfuzz
