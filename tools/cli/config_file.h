// A suite in a file: its keys are the flags' names. docs/configuration.md describes it.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/json.h"
#include "tools/cli/option.h"

namespace layoutfuzz {

struct ConfigValue {
  Json json;
  Origin origin;

  // As if it had been typed, but with paths taken from the file's folder. An InputError names the
  // file and the key.
  void store(const Option& option, RunConfig& config) const;
  std::filesystem::path as_path() const;
};

// By the name of the option that each key stands for.
using ConfigValues = std::map<std::string, ConfigValue>;

struct ConfigEntry {
  std::string name;
  std::string target;
  ConfigValues own;
};

struct ConfigFile {
  ConfigValues shared;
  std::vector<ConfigEntry> targets;
};

// "-" is standard input. A key that no command has is a mistake.
ConfigFile read_config_file(const std::filesystem::path& file);

}  // namespace layoutfuzz
