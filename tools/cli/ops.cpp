#include <algorithm>
#include <map>
#include <set>

#include "support/files.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

constexpr const char* kNoSuchOverload = "PyTorch has no overload of this name, so nothing calls it";

struct OpsOptions {
  TargetOptions target;
  bool json = false;
};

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

int list_operators(const OpsOptions& options) {
  // The stand-in shows whether a target was named.
  const std::string unnamed = "(none)";
  Settings settings = options.target.settings({.target = unnamed});
  const bool has_target = settings.target != unnamed;
  if (!has_target) settings.target = "aten";
  const OpenTarget target(settings, options.target.specs());
  const Json list = listing(target.survey, has_target);
  print(options.json ? pretty_json(list) : as_text(list));
  return kClean;
}

}  // namespace

void add_ops(CommandLine& command_line) {
  Subcommand command = command_line.add(
      "ops", "List the operators that can be fuzzed; with --target, also those that cannot",
      "layoutfuzz ops --target flaggems");
  const auto options = std::make_shared<OpsOptions>();
  command.flag("--json", "As a list of objects", options->json);
  options->target.declare(command);
  command.runs([options] { return list_operators(*options); });
}

}  // namespace layoutfuzz
