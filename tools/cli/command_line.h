// Sorts the typed words by the option table. What they mean is read later, with any config file.
#pragma once

#include <map>
#include <optional>

#include "tools/cli/option.h"

namespace layoutfuzz {

struct CommandLine {
  const Subcommand* command = nullptr;
  // By the option's name. A flag has one empty value, or none when it was typed as --flag=false.
  std::map<std::string, std::vector<std::string>> values;
  std::string text;               // Fit to be published.
  std::vector<std::string> rest;  // The command that `record` runs.

  bool has(const std::string& option) const { return values.contains(option); }
  std::optional<std::string> value(const std::string& option) const;
  // Stores what was typed for the option, if anything. An InputError names the option.
  void store(const Option& option, RunConfig& config) const;
};

// Gives a status instead when it has printed the help or the version. Throws an InputError.
std::variant<CommandLine, ExitStatus> parse_command_line(int argc, char** argv);

}  // namespace layoutfuzz
