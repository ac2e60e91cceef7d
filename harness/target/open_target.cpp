#include "harness/target/open_target.h"

#include <algorithm>
#include <set>

#include "generators/spec/target_name.h"
#include "harness/target/collection.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::size_t kShownNames = 8;

std::vector<std::string> meanings(const ListedOperator& listed, const Catalog& catalog) {
  // A route is for one overload: `sum = x` says nothing of sum.dim_IntList.
  if (!listed.backend.empty()) return {qualified_name(listed.name)};
  try {
    return catalog.select({listed.name});
  } catch (const InputError&) {
    return {qualified_name(listed.name)};
  }
}

// With a spec or without.
bool target_has(const ListedOperator& listed, const Survey& survey) {
  const auto is_meant = [&](const std::string& name) {
    return matches_operator(listed.name, name) ||
           (listed.backend.empty() && matches_operator(listed.name + ".*", name));
  };
  return survey.offered ? std::ranges::any_of(*survey.offered, is_meant)
                        : std::ranges::any_of(survey.schemas, is_meant, &Schema::name);
}

// Narrows what the target offers to the list.
Listing offer_only(const std::vector<ListedOperator>& list, Survey& survey, const Notify& notify) {
  Listing listing;
  std::set<std::string> offered;
  std::vector<std::string> left_out;
  for (const ListedOperator& listed : list) {
    std::vector<std::string> covered;
    for (const std::string& name : meanings(listed, survey.catalog)) {
      if (survey.offered && !std::ranges::binary_search(*survey.offered, name)) continue;
      offered.insert(name);
      if (survey.catalog.definitions().contains(name)) covered.push_back(name);
    }
    listing.is_routing = listing.is_routing || !listed.backend.empty();
    if (covered.empty()) left_out.push_back(listed.name);
    if (covered.empty() && !target_has(listed, survey)) listing.unknown.push_back(listed.name);
    if (!covered.empty() && listed.backend.empty()) listing.named[listed.name] = std::move(covered);
  }
  survey.offered.emplace(offered.begin(), offered.end());
  if (left_out.empty()) return listing;
  const std::size_t count = left_out.size();
  left_out.resize(std::min(count, kShownNames));
  notify(fmt::format("{} of the {} listed operators have no spec or are not in the target: {}{}",
                     count, list.size(), join(left_out), count > kShownNames ? ", ..." : ""));
  return listing;
}

Survey survey_target(Runner& runner, const Specs& specs) {
  try {
    runner.warm_up();
  } catch (const InputError& error) {
    // Only a worker knows which plain words are targets.
    if (parse_target_name(runner.settings().target).scheme != Scheme::kNone) throw;
    throw TargetNameError(error.what());
  }
  std::vector<std::string> names;
  for (const ListedOperator& each : specs.listed) names.push_back(each.name);
  Survey survey(runner, specs.catalog, names);
  survey_collection(runner.settings().target, specs, survey);
  return survey;
}

// A recording or a spec chooses code to run, as a reproducer does.
Settings announced(const Settings& settings, const Notify& notify) {
  std::set<std::string> packages;
  for (const std::string& module : settings.preloads)
    packages.insert(is_python_file(module) ? module : module.substr(0, module.find('.')));
  if (!packages.empty())
    notify(fmt::format("Loading {}, which imports {}", settings.target, join(packages)));
  return settings;
}

}  // namespace

OpenTarget::OpenTarget(const Settings& settings, const Specs& specs, const Notify& notify,
                       const Command& wrapper, bool expects_findings)
    : launcher(announced(settings, notify), notify, wrapper, expects_findings),
      runner(launcher),
      survey(survey_target(runner, specs)),
      own_offer(survey.offered) {
  if (!specs.listed.empty()) listing = offer_only(specs.listed, survey, notify);
}

std::vector<Subject> OpenTarget::select(const std::vector<std::string>& patterns) const {
  try {
    survey.catalog.select(patterns);
  } catch (const InputError& error) {
    throw OperatorNameError(error.what());
  }
  return survey.select(patterns, settings().target);
}

}  // namespace layoutfuzz
