// The options that say what to test and how to judge it, shared by every command that runs kernels.
#pragma once

#include <filesystem>

#include "harness/process/survey.h"
#include "tools/cli/command_line.h"
#include "tools/cli/operator_list.h"

namespace layoutfuzz {

// The specs, and the operators that a file restricts the target to.
struct Specs : Catalog {
  std::vector<ListedOperator> listed;

  std::vector<std::string> listed_names() const;
};

class TargetOptions {
 public:
  void declare(Subcommand& command);

  // The flags that were given, laid over recorded or default settings.
  Settings settings(Settings base = {}) const;
  // The bundled specs, then the user's.
  Specs specs() const;
  // The spec files and operator lists that were read.
  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  void declare_specs(Subcommand& command);
  void declare_routes(Subcommand& command);
  void add_specs(Json specs, const ConfigPlace& place);

  Json given_ = Json::object();  // As settings_from_json reads it.
  std::vector<OperatorTolerance> tolerances_;
  bool strict_ = false;
  std::vector<std::pair<Json, std::string>> specs_;  // Each with where it was written.
  std::vector<ListedOperator> listed_;
  std::string route_;
  std::vector<std::filesystem::path> files_;
};

// A started target: its workers' parent, one worker, and what that worker told.
struct OpenTarget {
  OpenTarget(const Settings& settings, const Specs& specs, const Command& wrapper = {})
      : launcher(settings, wrapper),
        runner(launcher),
        survey(runner, specs, specs.listed_names()),
        own_offer(survey.offered) {
    if (!specs.listed.empty()) listing = offer_only(specs.listed, survey);
  }

  Launcher launcher;
  Runner runner;
  Survey survey;
  std::optional<std::vector<std::string>> own_offer;  // Before a list narrowed it.
  Listing listing;
};

}  // namespace layoutfuzz
