// Declares subcommands and their options. It hides CLI11, which is slow to compile, from the files
// that define the commands.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tools/cli/declared_option.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace layoutfuzz {

enum ExitStatus : std::uint8_t { kClean = 0, kFindings = 1, kBadInput = 2, kCannotTest = 3 };

// Handlers run in the order of declaration, before the command itself, and may throw an InputError.
class Subcommand {
 public:
  using Handler = std::function<void(const std::string&)>;

  Subcommand(CLI::App& app, std::function<int()>& chosen, std::vector<DeclaredOption>& declared)
      : app_(app), chosen_(chosen), declared_(declared) {}

  // A name without dashes is a required positional argument.
  void option(const std::string& name, const std::string& placeholder, const std::string& help,
              const Handler& handle);
  void repeated(const std::string& name, const std::string& placeholder, const std::string& help,
                const Handler& handle);
  void number(const std::string& name, const std::string& help, std::int64_t low, std::int64_t high,
              const std::function<void(std::int64_t)>& handle);
  void flag(const std::string& name, const std::string& help, bool& set);
  // Lets a config file give the option that was declared last as a JSON object.
  void accepts_objects(DeclaredOption::ObjectHandler handle);
  void runs(std::function<int()> command);

 private:
  CLI::App& app_;
  std::function<int()>& chosen_;
  std::vector<DeclaredOption>& declared_;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  Subcommand add(const std::string& name, const std::string& purpose, const std::string& example);
  // Returns the exit status. With --config, runs the command for each target of the suite.
  int run(int argc, char** argv);

  // Each command's options, by its name.
  const std::map<std::string, std::vector<DeclaredOption>>& options() const { return declared_; }
  // Hands the typed words to their options. Returns what runs the command, or prints help.
  std::function<int()> parse(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
  std::function<int()> chosen_;
  std::map<std::string, std::vector<DeclaredOption>> declared_;
};

// The command as typed, fit to be published.
const std::string& typed_command();

}  // namespace layoutfuzz
