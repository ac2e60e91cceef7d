// What is known about one operator's faults, so that one bug is one finding and is studied once.
#pragma once

#include <array>

#include "generators/domain.h"
#include "harness/link/search_request.h"
#include "reports/reproducer.h"

namespace layoutfuzz {

class Ledger {
 public:
  const std::vector<KnownFault>& known() const { return known_; }
  bool explains(const Domain& domain, const Json& input, Kind family) const;
  // Whether a finding with this trigger already accounts for this family.
  bool covers(const Reproducer& finding) const;
  void add(const Reproducer& finding);

  // A trigger may be narrower than its bug, and then failures keep leading back to it. Each that
  // leads nowhere new doubles the number passed over, once `patience` of them have.
  bool is_worth_study(Kind family, int patience);
  void note_dead_end(Kind family) { ++dead_ends_[static_cast<std::size_t>(family)]; }
  bool has_dead_end(Kind family) const { return dead_ends_[static_cast<std::size_t>(family)] > 0; }

  Json save() const;
  static Ledger restore(const Json& json);

 private:
  std::vector<KnownFault> known_;
  std::array<int, kKindCount> dead_ends_{};
  std::array<std::int64_t, kKindCount> passed_over_{};
};

}  // namespace layoutfuzz
