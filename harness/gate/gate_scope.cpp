#include "harness/gate/gate_scope.h"

#include <algorithm>
#include <ranges>

#include "generators/spec/target_name.h"
#include "harness/gate/changes.h"
#include "harness/gate/checkout.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

// That of the file that the target names, or else the working directory.
fs::path source_folder(const std::string& target) {
  const fs::path file = parse_target_name(target).file();
  return fs::is_regular_file(file) ? fs::absolute(file).parent_path() : fs::current_path();
}

}  // namespace

LoadedCode loaded_code(const OpenTarget& target, const TargetOptions& options,
                       const std::vector<Subject>& subjects) {
  const auto resolved = [](const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file));
  };
  LoadedCode loaded = target.survey.loaded;
  const fs::path own = parse_target_name(target.settings().target).file();
  if (!own.empty()) loaded.target = resolved(own);
  std::set<fs::path> files(loaded.files.begin(), loaded.files.end());
  for (const fs::path& file : options.files) files.insert(resolved(file));
  for (const Subject& subject : subjects) {
    if (const fs::path file = parse_target_name(subject.other_reference()).file(); !file.empty())
      files.insert(resolved(file));
  }
  if (!loaded.target.empty()) files.insert(loaded.target);
  loaded.files.assign(files.begin(), files.end());
  return loaded;
}

void announce_loaded_code(const LoadedCode& loaded, const Notify& notify) {
  if (!loaded.target.empty()) notify("Loaded " + loaded.target.string());
  for (const OtherCopy& copy : other_copies(fs::current_path(), loaded)) {
    notify(
        fmt::format("Warning: the gate tests {}, but this checkout holds {}; to test that, put it "
                    "first on PYTHONPATH",
                    copy.loaded.string(), copy.in_checkout.string()));
  }
}

void keep_changed(OperatorChoice& choice, const std::string& target, const std::string& revision,
                  const LoadedCode& loaded, const Notify& notify) {
  std::vector<std::string> names;
  for (const Subject& subject : choice.subjects) names.push_back(subject.name());
  const Selection selection = changed_operators(source_folder(target), revision, names, loaded);
  choice.keep_only(selection.operators);
  notify(selection.reason.empty() ? fmt::format("{} of {} operators may have changed since {}",
                                                choice.subjects.size(), names.size(), revision)
                                  : "Testing every operator: " + selection.reason);
}

std::vector<std::string> withdrawn_operators(const Baseline& baseline, const OpenTarget& target,
                                             const std::vector<std::string>& patterns) {
  const Catalog& catalog = target.survey.catalog;
  const Listing& listing = target.listing;
  const auto& offered = listing.is_routing ? target.survey.offered : target.own_offer;
  const std::vector<std::string> selected = catalog.select(patterns);
  std::vector<std::string> names;
  for (const auto& entry : baseline.coverage) {
    const std::string& name = entry.first;
    const auto is_meant = [&](const std::string& pattern) {
      return matches_operator(pattern, name);
    };
    const bool is_asked_for =
        (patterns.empty() || std::ranges::count(selected, name) != 0 ||
         std::ranges::any_of(patterns, is_meant)) &&
        (listing.named.empty() || std::ranges::any_of(std::views::keys(listing.named), is_meant));
    const bool is_there = catalog.definitions().contains(name) &&
                          (!offered || std::ranges::binary_search(*offered, name));
    if (is_asked_for && !is_there) names.push_back(name);
  }
  return names;
}

}  // namespace layoutfuzz
