#include "harness/supervisor/ledger.h"

#include <algorithm>

namespace layoutfuzz {

bool Ledger::explains(const Domain& domain, const Json& input, Kind family) const {
  return std::ranges::any_of(known_, [&](const KnownFault& fault) {
    return fault.family == family && domain.may_meet(input, fault.trigger);
  });
}

bool Ledger::covers(const Reproducer& finding) const {
  return std::ranges::any_of(known_, [&](const KnownFault& fault) {
    return fault.family == family_of(finding.kind) && fault.trigger == finding.trigger;
  });
}

void Ledger::add(const Reproducer& finding) {
  std::vector<Kind> kinds = finding.also;
  kinds.push_back(finding.kind);
  for (const Kind kind : kinds) {
    const auto is_same = [&](const KnownFault& fault) {
      return fault.family == family_of(kind) && fault.trigger == finding.trigger;
    };
    if (std::ranges::none_of(known_, is_same)) known_.push_back({family_of(kind), finding.trigger});
  }
}

bool Ledger::is_worth_study(Kind family, int patience) {
  const auto index = static_cast<std::size_t>(family);
  const int excess = std::clamp(dead_ends_[index] - patience, 0, 40);
  if (++passed_over_[index] < std::int64_t{1} << excess) return false;
  passed_over_[index] = 0;
  return true;
}

}  // namespace layoutfuzz
