// What a search under --time has learnt about one operator's waste: cases that its kernel keeps
// refusing, and costly checks that crowd out the others.
#pragma once

#include <array>
#include <unordered_map>

#include "generators/draw/schedule.h"
#include "oracles/verdict/verdict.h"

namespace layoutfuzz {

class RefusalSteering {
 public:
  // Whether the call has a trait with which none was ever accepted. A few such still run, in case
  // that was chance.
  bool would_refuse(const Call& call, std::int64_t number) const;
  void learn(const Call& call, const Verdict& verdict);

 private:
  struct Counts {
    std::int64_t refused = 0;
    std::int64_t accepted = 0;
  };

  std::unordered_map<std::uint64_t, Counts> by_trait_;
  Counts total_;
};

// Keeps each kind of outsize case to a share of the search.
class OutsizeBudget {
 public:
  bool allows(Outsize kind) const;
  void charge(Outsize kind, double seconds);

 private:
  std::array<double, kOutsizeCount> seconds_{};
  std::array<double, kOutsizeCount> longest_{};  // It is forgiven: it may have loaded or compiled.
};

// The same for calls that wait on streams, each of which takes as long as a hundred others.
class StreamBudget {
 public:
  bool allows(CallMode mode) const;
  void charge(CallMode mode, double seconds);

 private:
  std::int64_t calls_ = 0;
  double seconds_ = 0;
  double other_seconds_ = 0;
};

struct Steering {
  RefusalSteering refusals;
  OutsizeBudget outsize;
  StreamBudget streams;
  double group_seconds = 0;  // Of the current group's ordinary cases.

  bool is_wasteful(const Call& call, const DrawSettings& settings, Outsize kind,
                   std::int64_t number) const;
};

}  // namespace layoutfuzz
