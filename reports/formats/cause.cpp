#include "reports/formats/cause.h"

#include <algorithm>

#include "reports/formats/cause_keys.h"
#include "reports/formats/title.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// A finding that tells most of how the kernel goes wrong, on the plainest input, comes first.
auto telling_order(const Reproducer* finding) {
  return std::tuple(ends_worker(family_of(finding->kind)), finding->kind == Kind::kWrongValue,
                    finding->trigger.conditions().size(), finding->id());
}

auto filing_order(const Reproducer* finding) {
  const Mitigations mitigations = mitigations_of(*finding);
  return std::tuple(mitigations.severity(), mitigations.is_loud, mitigations.is_exotic,
                    finding->is_cut_short, finding->site() == nullptr, !finding->script,
                    finding->trigger.conditions().size(), finding->op.size(), finding->id());
}

// By key. Nothing is joined through a third finding, since such chains run across causes.
std::map<std::string, Findings> group(Findings findings) {
  std::ranges::sort(findings, {}, telling_order);
  std::map<std::string, Findings> groups;
  std::map<std::string, std::string> group_of_fault;
  std::vector<std::pair<const Reproducer*, CauseKeys>> without_site;
  for (const Reproducer* finding : findings) {
    CauseKeys keys = cause_keys_of(*finding);
    if (keys.site.empty()) {
      without_site.emplace_back(finding, std::move(keys));
      continue;
    }
    groups[keys.site].push_back(finding);
    if (finding->kind != Kind::kError) group_of_fault.try_emplace(keys.operator_fault, keys.site);
  }
  for (const auto& [finding, keys] : without_site) {
    const std::string& own = keys.pattern.empty() ? keys.operator_fault : keys.pattern;
    groups[group_of_fault.try_emplace(keys.operator_fault, own).first->second].push_back(finding);
  }
  return groups;
}

}  // namespace

std::string Cause::title() const {
  const std::size_t others = operators().size() - 1;
  if (others == 0) return title_of(lead());
  return fmt::format("{} (also in {} more operator{})", title_of(lead()), others,
                     others == 1 ? "" : "s");
}

std::vector<std::string> Cause::operators() const {
  std::vector<std::string> labels;
  for (const Reproducer* finding : findings) {
    if (std::ranges::count(labels, finding->label()) == 0) labels.push_back(finding->label());
  }
  return labels;
}

std::vector<Cause> causes_of(const Findings& findings) {
  std::vector<Cause> causes;
  for (auto& [key, members] : group(findings)) {
    std::ranges::sort(members, {}, filing_order);
    causes.push_back({fmt::format("cause-{:08x}", stable_hash(key) >> 32U), std::move(members)});
  }
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    const Mitigations mitigations = mitigations_of(cause.lead());
    return std::tuple(mitigations.severity(), mitigations.is_loud, mitigations.is_exotic,
                      cause.lead().kind != Kind::kStrayWrite, -std::ssize(cause.findings),
                      cause.lead().id());
  });
  return causes;
}

std::vector<Cause> causes_of(const std::vector<Reproducer>& findings) {
  Findings all;
  for (const Reproducer& finding : findings) all.push_back(&finding);
  return causes_of(all);
}

}  // namespace layoutfuzz
