// What to test and how to judge it, as the user gave it to a command that runs kernels.
#pragma once

#include <filesystem>
#include <optional>

#include "generators/domain/catalog.h"
#include "generators/recorded/recording.h"
#include "reports/formats/operator_list.h"
#include "reports/formats/settings.h"

namespace layoutfuzz {

// What is absent or empty here keeps its recorded or default value.
struct SettingsOverrides {
  std::optional<std::string> target;
  std::optional<std::string> device;
  std::optional<double> timeout;
  std::optional<int> threads;
  std::optional<bool> tunes_itself;
  bool strict = false;
  // Imports replace the recorded ones; variables and tolerances are added to them.
  Route route;
  Route vendor_route;
  std::vector<OperatorTolerance> tolerances;
};

struct UserSpecs {
  Json specs;
  std::string source;  // Where they were written, for messages.
};

struct Specs {
  Catalog catalog;
  std::vector<ListedOperator> listed;  // If any, the target is restricted to these.
  std::vector<Recording> recordings;
  std::map<std::string, std::string> references;  // Of recorded entry points, by pattern.
};

struct TargetOptions {
  SettingsOverrides overrides;
  std::vector<UserSpecs> user_specs;
  std::vector<ListedOperator> listed;
  std::string backend;                            // If set, only what `listed` routes to it counts.
  std::vector<std::filesystem::path> files;       // That the specs and the list were read from.
  std::vector<std::filesystem::path> recordings;  // Besides the target's own.
  std::map<std::string, std::string> references;

  // Throws an InputError when neither the overrides nor `base` name a target.
  Settings settings(Settings base = {}) const;
  // The bundled specs, then the user's.
  Specs specs() const;
};

}  // namespace layoutfuzz
