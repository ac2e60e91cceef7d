#include "reports/formats/environment.h"
#include "support/files.h"
#include "tools/cli/commands.h"
#include "tools/cli/sanitizer.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

std::vector<std::string> what_is_missing(const Json& environment) {
  const Json packages = environment.value("packages", Json::object());
  std::vector<std::string> missing;
  if (!environment.contains("python"))
    missing.emplace_back("Python support, for py: and flaggems targets: install with pip");
  if (!packages.contains("triton"))
    missing.emplace_back("triton, for Triton kernels: pip install triton");
  if (!packages.contains("flag_gems"))
    missing.emplace_back(
        "flag_gems, for --target flaggems: pip install --no-deps flag-gems sqlalchemy pyyaml "
        "packaging");
  if (environment.value("gpu", Json()).is_null())
    missing.emplace_back("a GPU, for --device cuda; Triton kernels still run interpreted on cpu");
  if (find_sanitizer().empty())
    missing.emplace_back(
        "compute-sanitizer on the PATH, for replay --sanitize: it comes with the CUDA Toolkit");
  return missing;
}

int show_environment(const TargetOptions& options) {
  Json environment;
  try {
    environment = OpenTarget(options.settings({.target = "aten"}), {}).survey.environment;
  } catch (const CannotTest&) {
    print(pretty_json(record_environment(Json::object())));
    throw;
  }
  environment["missing"] = Json::object();
  for (const std::string& line : what_is_missing(environment)) {
    environment["missing"][line.substr(0, line.find(','))] = line.substr(line.find(',') + 2);
  }
  print(pretty_json(environment));
  return kClean;
}

}  // namespace

void add_env(CommandLine& command_line) {
  Subcommand command =
      command_line.add("env", "Print the environment that reproducers record, and what is missing",
                       "layoutfuzz env --device cuda");
  const auto options = std::make_shared<TargetOptions>();
  options->declare(command);
  command.runs([options] { return show_environment(*options); });
}

}  // namespace layoutfuzz
