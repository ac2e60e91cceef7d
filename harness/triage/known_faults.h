// What is known about one operator's faults, so that one bug is one finding and is triaged once.
#pragma once

#include <array>

#include "harness/triage/relation.h"

namespace layoutfuzz {

enum class Recurrence : std::uint8_t { kSteady, kFlaky, kAfterEarlierCall };

class KnownFaults {
 public:
  bool knows(Family family) const;
  bool knows(Recurrence recurrence) const;
  std::size_t size() const { return entries_.size(); }
  // A failure that meets one of these is nothing new. A fault that is not steady may strike any
  // case, and so would hide other bugs: it is here only once screening has been given up.
  std::vector<KnownFault> settled() const;
  bool explains(const Subject& subject, const Json& input, Family family) const;
  bool may_be_flake(const Subject& subject, const Json& input, Family family) const;
  // Whether a finding like this one already accounts for its family.
  bool covers(const Subject& subject, const Reproducer& finding) const;
  void add(const Reproducer& finding);

  // A failure proved to be a known fault that is not steady. After `most` of them, it is settled.
  // Returns whether it was so already.
  bool note_screening(Recurrence recurrence, std::int64_t most);

  // A trigger may be narrower than its bug, and then failures keep leading back to it. Each that
  // leads nowhere new doubles the number passed over, once `patience` of them have.
  bool is_worth_triage(Family family, int patience);
  void note_dead_end(Family family) { ++dead_ends_[static_cast<std::size_t>(family)]; }
  void forget_dead_ends() { dead_ends_ = {}; }
  bool has_dead_end(Family family) const {
    return dead_ends_[static_cast<std::size_t>(family)] > 0;
  }

  Json save() const;
  static KnownFaults restore(const Json& json);

  double triage_seconds = 0;
  bool distrusts_generic = false;  // A generic kernel has failed where the real one did not.

 private:
  struct Entry {
    KnownFault fault;
    Recurrence recurrence = Recurrence::kSteady;
    std::int64_t screenings = 0;
    bool is_settled = true;

    Fault as_fault(const Subject& subject) const;
    bool explains(const Subject& subject, const Json& input, Family family) const;
  };

  std::vector<Entry> entries_;
  std::array<int, kFamilyCount> dead_ends_{};
  std::array<std::int64_t, kFamilyCount> passed_over_{};
};

}  // namespace layoutfuzz
