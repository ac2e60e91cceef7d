// A suite in a file: its keys are the flags' names. docs/configuration.md describes it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/json.h"
#include "tools/cli/declared_option.h"

namespace layoutfuzz {

struct ConfigValue {
  std::string option;  // The flag that the key stands for.
  Json json;
  ConfigPlace place;
};

struct ConfigEntry {
  std::string name;
  std::string target;
  std::vector<ConfigValue> own;
};

struct ConfigFile {
  // `options` are the flags of every command: a key that none of them has is a mistake.
  ConfigFile(const std::filesystem::path& file, const std::vector<std::string>& options);

  std::vector<ConfigValue> shared;
  std::vector<ConfigEntry> targets;
};

// Hands an option what the file says of it, as if that had been typed. A target's own value
// replaces a shared one, and a typed one both; specs, variables and tolerances add up instead.
// Paths are taken from the file's folder.
void configure(const DeclaredOption& option, const ConfigFile& file, const ConfigEntry& entry,
               bool is_typed);

// A target or an operator proves wrong only once a worker runs. If `message` quotes one that the
// file names, this puts the file and the key before it.
std::string with_place(const std::string& message, const ConfigFile& file,
                       const ConfigEntry& entry);

// The path that a shared key gives, or nothing.
std::string shared_path(const ConfigFile& file, const std::string& option);

// A target or module with the path inside it, if it has one, taken from `folder`.
std::string target_from(const std::filesystem::path& folder, const std::string& target);

}  // namespace layoutfuzz
