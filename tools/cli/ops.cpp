#include <algorithm>
#include <map>
#include <set>

#include "support/files.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

constexpr const char* kNoSuchOverload =
    "PyTorch's dispatcher has no overload of this name, so nothing calls it";

// Which of the names that the target offers PyTorch has. The survey asked only for those of specs.
std::set<std::string> known_to_pytorch(OpenTarget& target) {
  std::vector<std::string> base_names;
  for (const std::string& name : target.survey.offered.value_or(std::vector<std::string>())) {
    if (!target.survey.catalog.definitions().contains(name))
      base_names.push_back(Schema{name}.base_name());
  }
  std::set<std::string> known;
  const Json reply = target.runner.describe(base_names);
  for (const Json& schema : reply.at("schemas")) known.insert(schema.at("name").get<std::string>());
  return known;
}

std::string reason_uncovered(const Survey& survey, const std::set<std::string>& known,
                             const std::string& name) {
  if (name.starts_with("aten::") && !known.contains(name)) return kNoSuchOverload;
  if (std::string reason = survey.catalog.reason_skipped(name); !reason.empty()) return reason;
  return "no spec describes its arguments (--spec adds one)";
}

// Without a target, the covered operators alone. With one, every operator that it offers.
Json listing(OpenTarget& target, bool has_target) {
  const Survey& survey = target.survey;
  const auto& definitions = survey.catalog.definitions();
  Json list = Json::array();
  if (!has_target || !survey.offered) {
    for (const auto& entry : definitions) list.push_back({{"op", entry.first}, {"covered", true}});
    return list;
  }
  const std::set<std::string> known = known_to_pytorch(target);
  for (const std::string& name : std::set(survey.offered->begin(), survey.offered->end())) {
    list.push_back({{"op", name}, {"covered", definitions.contains(name)}});
    if (!definitions.contains(name)) list.back()["reason"] = reason_uncovered(survey, known, name);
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
  OpenTarget target(config.target.settings({.target = "aten"}), config.target.specs(),
                    print_notice);
  const Json list = listing(target, config.target.overrides.target.has_value());
  print(config.lists_as_json ? pretty_json(list) : as_text(list));
  return kClean;
}

}  // namespace layoutfuzz
