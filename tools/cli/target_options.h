// The options that say what to test and how to judge it, shared by every command that runs kernels.
#pragma once

#include <filesystem>

#include "harness/supervisor/survey.h"
#include "tools/cli/command_line.h"

namespace layoutfuzz {

class TargetOptions {
 public:
  void declare(Subcommand& command);

  // The flags that were given, laid over recorded or default settings.
  Settings settings(Settings base = {}) const;
  // The bundled specs, then the user's.
  Catalog specs() const;

 private:
  Json given_ = Json::object();  // As settings_from_json reads it.
  std::vector<OperatorTolerance> tolerances_;
  bool strict_ = false;
  std::vector<std::filesystem::path> spec_files_;
};

// A started target: its workers' parent, one worker, and what that worker told.
struct OpenTarget {
  OpenTarget(const Settings& settings, Catalog specs, const Command& wrapper = {})
      : launcher(settings, wrapper), runner(launcher), survey(runner, std::move(specs)) {}

  Launcher launcher;
  Runner runner;
  Survey survey;
};

}  // namespace layoutfuzz
