#include "reports/files.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

struct OpsOptions {
  TargetOptions target;
  bool json = false;
};

int list_operators(const OpsOptions& options) {
  const OpenTarget target(options.target.settings({.target = "aten"}), options.target.specs());
  Json list = Json::array();
  for (const auto& entry : target.survey.catalog.definitions())
    list.push_back({{"op", entry.first}});
  std::string text;
  for (const Json& entry : list) text += entry["op"].get<std::string>() + "\n";
  print(options.json ? pretty_json(list) : text);
  return kClean;
}

void add_ops(CommandLine& command_line) {
  Subcommand command = command_line.add("ops", "List the operators that can be fuzzed",
                                        "layoutfuzz ops --target flaggems");
  const auto options = std::make_shared<OpsOptions>();
  command.flag("--json", "As a list of objects", options->json);
  options->target.declare(command);
  command.runs([options] { return list_operators(*options); });
}

const Registration kRegistration(90, add_ops);

}  // namespace
}  // namespace layoutfuzz
