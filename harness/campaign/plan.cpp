#include "harness/campaign/plan.h"

#include <algorithm>
#include <set>

#include "reports/formats/environment.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string fingerprint_of(const std::vector<Subject>& subjects) {
  std::uint64_t digest = 0;
  for (const Subject& subject : subjects) {
    Json definition = subject.definition();
    definition.erase("inferred_grads");  // It follows from the spec.
    digest += stable_hash(subject.name() + dump_json(definition));
  }
  return fmt::format("{} with specs {:x}", subjects.size(), digest);
}

}  // namespace

Json plan_of(const std::vector<Subject>& subjects, const CampaignOptions& campaign,
             const std::vector<std::string>& without, const Json& environment) {
  Json plan = to_json(campaign.draw);
  plan["without"] = std::set(without.begin(), without.end());
  plan["cases"] = campaign.budget.cases ? Json(*campaign.budget.cases) : Json();
  plan["shard"] = campaign.shard.name();
  plan["operators"] = fingerprint_of(subjects);
  plan["layoutfuzz"] = layoutfuzz_version();
  const Json packages = environment.value("packages", Json::object());
  for (const auto& item : packages.items())
    plan[item.key()] = item.value().value("version", Json());
  return plan;
}

void keep_to_saved_operators(const Summary& saved, std::vector<Subject>& subjects,
                             const Notify& notify) {
  std::vector<Subject> own;
  std::ranges::copy_if(subjects, std::back_inserter(own), [&](const Subject& subject) {
    return saved.operators.contains(subject.name()) || !subject.name().starts_with("aten::");
  });
  if (own.size() == subjects.size() || saved.plan.value("operators", Json()) != fingerprint_of(own))
    return;
  notify(fmt::format("This campaign is older than the specs of {}, which it leaves out",
                     plural(std::ssize(subjects) - std::ssize(own), "operator")));
  subjects = std::move(own);
}

Summary resume_plan(const CampaignFolder& folder, Summary saved, Summary fresh, DrawSettings& draw,
                    const Notify& notify) {
  // Its plan is older than the optional checks, which would change its cases.
  const bool lacks_checks = !saved.plan.contains("without");
  if (lacks_checks) fresh.plan.erase("without");
  Summary resumed = folder.resume(std::move(saved), fresh);
  if (lacks_checks) {
    draw.checks = {.extreme_values = false, .dead_elements = false, .large_dims = false};
    notify("This campaign is older than the checks beyond layouts, so they stay off");
  }
  notify(fmt::format("Resuming {} after {} cases; findings so far: {}", folder.path().string(),
                     resumed.total().cases, resumed.findings.size()));
  return resumed;
}

}  // namespace layoutfuzz
