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

Json Ledger::save() const {
  Json json = Json::object();
  for (const KnownFault& fault : known_)
    json["known"].push_back({{"family", name_of(fault.family)}, {"trigger", fault.trigger}});
  for (std::size_t kind = 0; kind < dead_ends_.size(); ++kind) {
    if (dead_ends_[kind] > 0)
      json["dead_ends"][name_of(static_cast<Kind>(kind))] = {dead_ends_[kind], passed_over_[kind]};
  }
  return json;
}

Ledger Ledger::restore(const Json& json) {
  Ledger ledger;
  for (const Json& fault : json.value("known", Json::array())) {
    ledger.known_.push_back({parse_kind(required_as<std::string>(fault, "family")),
                             required_as<std::string>(fault, "trigger")});
  }
  const Json dead_ends = json.value("dead_ends", Json::object());
  for (const auto& item : dead_ends.items()) {
    const auto kind = static_cast<std::size_t>(parse_kind(item.key()));
    ledger.dead_ends_[kind] = static_cast<int>(integer_between(item.value().at(0), 0, 1 << 20));
    ledger.passed_over_[kind] = integer_between(item.value().at(1), 0, INT64_MAX / 2);
  }
  return ledger;
}

}  // namespace layoutfuzz
