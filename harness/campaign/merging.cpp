#include "harness/campaign/merging.h"

#include <algorithm>

#include "harness/campaign/campaign_folder.h"
#include "harness/campaign/checkpoint.h"
#include "harness/triage/relation.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::int64_t origin_of(const Reproducer& finding, const Summary& summary) {
  const auto record = summary.operators.find(finding.op);
  if (record == summary.operators.end() || record->second.checkpoint.is_null()) return INT64_MAX;
  const Checkpoint checkpoint = checkpoint_from_json(record->second.checkpoint);
  const auto origin = checkpoint.origins.find(finding.id());
  return origin == checkpoint.origins.end() ? INT64_MAX : origin->second;
}

}  // namespace

Merger::Siblings& Merger::siblings_of(const Part& part, int count) {
  for (Siblings& each : campaigns_) {
    if (count != each.count) continue;
    const auto difference = difference_between(each.terms, part.summary, {"shard", "device"});
    if (!difference && part.summary.plan.contains("shard")) return each;
    if (difference && count > 1 && &each == &campaigns_.front()) {
      merged_.remarks.push_back(
          fmt::format("{} and {} are parts of different campaigns: they differ in {}",
                      each.shards.begin()->second, part.name, *difference));
    }
  }
  return campaigns_.emplace_back(
      Siblings{{.settings = part.summary.settings, .plan = part.summary.plan}, count});
}

void Merger::add(Part part) {
  Summary& whole = merged_.summary;
  Summary& summary = part.summary;
  if (parts_++ == 0) whole = {.settings = summary.settings, .environment = summary.environment};
  if (what_is_tested(summary.settings) != what_is_tested(whole.settings))
    throw InputError(fmt::format("it tested {}, and the first part tested {}",
                                 what_is_tested(summary.settings), what_is_tested(whole.settings)));
  const Shard shard = summary.plan.contains("shard")
                          ? parse_shard(required_as<std::string>(summary.plan, "shard"))
                          : Shard();
  Siblings& siblings = siblings_of(part, shard.count);
  for (Reproducer& finding : summary.findings) {
    const std::int64_t origin = origin_of(finding, summary);
    siblings.sightings.push_back({std::move(finding), parts_, origin});
  }
  if (const auto [twin, is_new] = siblings.shards.emplace(shard.index, part.name); !is_new) {
    merged_.remarks.push_back(fmt::format(
        "{} repeats the cases of {}, so only its findings are taken", part.name, twin->second));
    return;
  }
  if (!summary.finished) merged_.gaps.push_back(part.name + " is unfinished");
  whole.named.insert(summary.named.begin(), summary.named.end());
  whole.search_seconds += summary.search_seconds;
  for (const Note& note : summary.notes) whole.add_note(note);
  for (const auto& [op, record] : summary.operators) {
    whole.operators[op].tally += record.tally;
    whole.operators[op].seconds += record.seconds;
    std::vector<std::string>& names = whole.operators[op].argument_names;
    names.resize(std::max(names.size(), record.argument_names.size()));
    for (std::size_t i = 0; i < record.argument_names.size(); ++i) {
      if (!record.argument_names[i].empty()) names[i] = record.argument_names[i];
    }
  }
}

// As one unsharded run would: in case order, a finding hides a later one that meets its trigger.
// That holds only where the later one's own shard had not already told the two apart.
void Merger::keep_findings(std::vector<Sighting> sightings) {
  std::ranges::stable_sort(
      sightings, {}, [](const Sighting& each) { return std::tie(each.finding.op, each.origin); });
  std::vector<Reproducer>& kept = merged_.summary.findings;
  std::vector<const Sighting*> kept_here;
  for (const Sighting& later : sightings) {
    const Reproducer& finding = later.finding;
    const Subject subject(finding.op, finding.definition);
    const auto hides = [&](const Sighting* earlier) {
      const auto is_own = [&](const Sighting& each) {
        return each.part == later.part && each.origin <= later.origin &&
               each.finding.identity() == earlier->finding.identity();
      };
      const Fault known = Fault::of(earlier->finding);
      const auto accounts = [&](Policy policy) {
        return accounts_for(known, Fault::of(finding), subject, policy);
      };
      return (accounts(kDuplicate) || (known.is_steady() && accounts(kExplained))) &&
             std::ranges::none_of(sightings, is_own);
    };
    if (std::ranges::any_of(kept_here, hides)) continue;
    kept_here.push_back(&later);
    if (std::ranges::count(kept, finding.identity(), &Reproducer::identity) == 0)
      kept.push_back(finding);
  }
}

Merged Merger::finish() && {
  for (Siblings& siblings : campaigns_) {
    keep_findings(std::move(siblings.sightings));
    for (int index = 1; index <= siblings.count; ++index) {
      if (siblings.shards.contains(index)) continue;
      merged_.gaps.push_back(
          fmt::format("shard {}/{}{} is missing", index, siblings.count,
                      index == siblings.count ? fmt::format(" (or 0/{})", index) : ""));
    }
  }
  std::ranges::sort(merged_.summary.findings, {}, &Reproducer::id);
  merged_.summary.finished = merged_.gaps.empty();
  merged_.summary.plan = {{"merged", parts_}, {"gaps", merged_.gaps}};
  return std::move(merged_);
}

}  // namespace layoutfuzz
