// Declares subcommands and their options. It hides CLI11, which is slow to compile, from the files
// that define the commands.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace layoutfuzz {

enum ExitStatus : std::uint8_t { kClean = 0, kFindings = 1, kBadInput = 2, kCannotTest = 3 };

// Handlers run in the order of declaration, before the command itself, and may throw an InputError.
class Subcommand {
 public:
  using Handler = std::function<void(const std::string&)>;

  Subcommand(CLI::App& app, std::function<int()>& chosen) : app_(app), chosen_(chosen) {}

  // A name without dashes is a required positional argument.
  void option(const std::string& name, const std::string& placeholder, const std::string& help,
              const Handler& handle);
  void repeated(const std::string& name, const std::string& placeholder, const std::string& help,
                const Handler& handle);
  void number(const std::string& name, const std::string& help, std::int64_t low, std::int64_t high,
              const std::function<void(std::int64_t)>& handle);
  void flag(const std::string& name, const std::string& help, bool& set);
  void runs(std::function<int()> command);

 private:
  CLI::App& app_;
  std::function<int()>& chosen_;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  Subcommand add(const std::string& name, const std::string& purpose, const std::string& example);
  // Returns the exit status.
  int run(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
  std::function<int()> chosen_;
};

// Each subcommand's file defines one. `order` is its place in --help.
struct Registration {
  Registration(int order, void (*add)(CommandLine&));
};

// The command as typed, fit to be published.
const std::string& typed_command();

}  // namespace layoutfuzz
