#include <algorithm>
#include <map>
#include <set>

#include "support/files.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

constexpr const char* kNoSuchOverload = "PyTorch has no overload of this name, so nothing calls it";

std::string reason_uncovered(const Survey& survey, const std::string& name) {
  if (std::string reason = survey.catalog.reason_skipped(name); !reason.empty()) return reason;
  // The survey holds every overload of each name that a spec mentions.
  const std::string base = name.substr(0, name.find('.'));
  if (std::ranges::count(survey.schemas, base, &Schema::base_name) != 0 &&
      std::ranges::count(survey.schemas, name, &Schema::name) == 0) {
    return kNoSuchOverload;
  }
  return "no spec describes its arguments (--spec adds one)";
}

// Without a target, the covered operators alone. With one, every operator that it offers.
Json listing(const Survey& survey, bool has_target) {
  const auto& definitions = survey.catalog.definitions();
  Json list = Json::array();
  if (!has_target || !survey.offered) {
    for (const auto& entry : definitions) list.push_back({{"op", entry.first}, {"covered", true}});
    return list;
  }
  for (const std::string& name : std::set(survey.offered->begin(), survey.offered->end())) {
    list.push_back({{"op", name}, {"covered", definitions.contains(name)}});
    if (!definitions.contains(name)) list.back()["reason"] = reason_uncovered(survey, name);
  }
  return list;
}

std::string as_text(const Json& list) {
  std::string text;
  std::map<std::string, std::vector<std::string>> uncovered;  // By reason.
  for (const Json& entry : list) {
    if (entry.contains("reason")) {
      uncovered[entry["reason"]].push_back(entry["op"]);
    } else {
      text += entry["op"].get<std::string>() + "\n";
    }
  }
  const auto covered = std::ranges::count(text, '\n');
  for (const auto& [reason, names] : uncovered)
    text += fmt::format("\nNot covered: {}\n  {}\n", reason, join(names, "\n  "));
  if (!uncovered.empty()) text += fmt::format("\n{} of {} are covered.\n", covered, list.size());
  return text;
}

}  // namespace

ExitStatus ops_command(const RunConfig& config) {
  const OpenTarget target(config.target.settings({.target = "aten"}), config.target.specs(),
                          print_notice);
  const Json list = listing(target.survey, config.target.overrides.target.has_value());
  print(config.lists_as_json ? pretty_json(list) : as_text(list));
  return kClean;
}

}  // namespace layoutfuzz
