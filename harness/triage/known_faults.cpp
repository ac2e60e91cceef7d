#include "harness/triage/known_faults.h"

#include <algorithm>
#include "support/enum_names.h"

namespace layoutfuzz {

namespace {

constexpr std::array<std::string_view, 3> kRecurrenceNames{"steady", "flaky", "after_earlier_call"};

Recurrence recurrence_of(const Reproducer& finding) {
  return finding.needs_earlier_call() ? Recurrence::kAfterEarlierCall
         : finding.is_flaky()         ? Recurrence::kFlaky
                                      : Recurrence::kSteady;
}

}  // namespace

bool KnownFaults::knows(Family family) const {
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return entry.fault.family == family; });
}

bool KnownFaults::knows(Recurrence recurrence) const {
  return std::ranges::count(entries_, recurrence, &Entry::recurrence) != 0;
}

std::vector<KnownFault> KnownFaults::settled() const {
  std::vector<KnownFault> faults;
  for (const Entry& entry : entries_) {
    if (entry.is_settled) faults.push_back(entry.fault);
  }
  return faults;
}

Fault KnownFaults::Entry::as_fault(const Subject& subject) const {
  return {.op = subject.name(),
          .kind = plainest_kind(fault.family),
          .trigger = &fault.trigger,
          .is_flaky = recurrence == Recurrence::kFlaky,
          .needs_earlier_call = recurrence == Recurrence::kAfterEarlierCall};
}

bool KnownFaults::Entry::explains(const Subject& subject, const Json& input, Family family) const {
  const Fault failure{.op = subject.name(), .kind = plainest_kind(family), .input = &input};
  return accounts_for(as_fault(subject), failure, subject, kExplained);
}

bool KnownFaults::explains(const Subject& subject, const Json& input, Family family) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.is_settled && entry.explains(subject, input, family);
  });
}

bool KnownFaults::may_be_flake(const Subject& subject, const Json& input, Family family) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.recurrence == Recurrence::kFlaky && entry.explains(subject, input, family);
  });
}

bool KnownFaults::covers(const Subject& subject, const Reproducer& finding) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return accounts_for(entry.as_fault(subject), Fault::of(finding), subject, kDuplicate);
  });
}

void KnownFaults::add(const Reproducer& finding) {
  const Recurrence recurrence = recurrence_of(finding);
  std::vector<Kind> kinds = finding.also;
  kinds.push_back(finding.kind);
  for (const Kind kind : kinds) {
    const auto is_same = [&](const Entry& entry) {
      return entry.fault.family == family_of(kind) && entry.fault.trigger == finding.trigger;
    };
    if (std::ranges::none_of(entries_, is_same)) {
      entries_.push_back(
          {{family_of(kind), finding.trigger}, recurrence, 0, recurrence == Recurrence::kSteady});
    }
  }
}

bool KnownFaults::note_screening(Recurrence recurrence, std::int64_t most) {
  bool was_settled = true;
  for (Entry& entry : entries_) {
    if (entry.recurrence != recurrence || entry.is_settled) continue;
    entry.is_settled = ++entry.screenings >= most;
    was_settled = false;
  }
  return was_settled;
}

bool KnownFaults::is_worth_triage(Family family, int patience) {
  const auto index = static_cast<std::size_t>(family);
  const int excess = std::clamp(dead_ends_[index] - patience, 0, 40);
  if (++passed_over_[index] < std::int64_t{1} << excess) return false;
  passed_over_[index] = 0;
  return true;
}

Json KnownFaults::save() const {
  Json json = Json::object();
  for (const Entry& entry : entries_) {
    Json& saved = json["known"].emplace_back(
        Json{{"family", name_of(entry.fault.family)}, {"trigger", entry.fault.trigger.text()}});
    if (entry.recurrence == Recurrence::kSteady) continue;
    saved["recurrence"] = enum_name(kRecurrenceNames, entry.recurrence);
    saved["screenings"] = entry.screenings;
    saved["settled"] = entry.is_settled;
  }
  if (triage_seconds > 0) json["triage_seconds"] = triage_seconds;
  for (std::size_t family = 0; family < dead_ends_.size(); ++family) {
    if (dead_ends_[family] > 0)
      json["dead_ends"][name_of(static_cast<Family>(family))] = {dead_ends_[family],
                                                                 passed_over_[family]};
  }
  return json;
}

KnownFaults KnownFaults::restore(const Json& json) {
  KnownFaults known;
  for (const Json& fault : json.value("known", Json::array())) {
    known.entries_.push_back(
        {{parse_family(required_as<std::string>(fault, "family")),
          Trigger::parse(required_as<std::string>(fault, "trigger"))},
         parse_enum<Recurrence>(kRecurrenceNames,
                                optional_as<std::string>(fault, "recurrence", "steady")),
         integer_between(fault.value("screenings", Json(0)), 0, INT64_MAX / 2),
         optional_as(fault, "settled", true)});
  }
  known.triage_seconds = optional_as(json, "triage_seconds", 0.0);
  const Json dead_ends = json.value("dead_ends", Json::object());
  for (const auto& item : dead_ends.items()) {
    const auto family = static_cast<std::size_t>(parse_family(item.key()));
    known.dead_ends_[family] = static_cast<int>(integer_between(item.value().at(0), 0, 1 << 20));
    known.passed_over_[family] = integer_between(item.value().at(1), 0, INT64_MAX / 2);
  }
  return known;
}

}  // namespace layoutfuzz
