// The rows of the option table. An option's kind says how its value is read, from the command line
// and from a config file alike, and stores it in a RunConfig.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "support/json_fwd.h"
#include "tools/cli/exit_status.h"

namespace layoutfuzz {

struct RunConfig;

// Where a value was written.
struct Origin {
  std::string label;  // For messages: "suite.json: targets[1]: time".
  std::filesystem::path folder;
};

// How the targets of a suite avoid writing to one path.
enum class PerTarget : std::uint8_t {
  kShared,     // They only read it.
  kSubfolder,  // DIR/NAME
  kInfix,      // baseline.NAME.json
};

// A `store` may throw an InputError.
namespace option_kind {

struct Flag {
  void (*store)(RunConfig&);
};
struct Text {
  void (*store)(RunConfig&, const std::string&);
};
// Words between commas or spaces.
struct List {
  void (*store)(RunConfig&, const std::vector<std::string>&);
};
struct Number {
  std::int64_t low;
  std::int64_t high;
  void (*store)(RunConfig&, std::int64_t);
};
struct Duration {
  void (*store)(RunConfig&, double seconds);
};
// A file or a folder. In a config file, it is relative to that file.
struct Path {
  void (*store)(RunConfig&, const std::filesystem::path&);
  PerTarget per_target = PerTarget::kShared;
};
// A target or a Python module. If it names a file, that is relative as a Path is.
struct Code {
  void (*store)(RunConfig&, const std::string&);
};

}  // namespace option_kind

enum class Repetition : std::uint8_t {
  kLastWins,
  kRepeats,      // Of a config's top, a target's entry and the flags, the last with any counts.
  kAccumulates,  // All three count, in that order.
};

struct Option {
  std::string name;         // Without dashes, it is a required positional argument.
  std::string placeholder;  // This and the next are only for --help.
  std::string help;
  std::variant<option_kind::Flag, option_kind::Text, option_kind::List, option_kind::Number,
               option_kind::Duration, option_kind::Path, option_kind::Code>
      kind;
  Repetition repetition = Repetition::kLastWins;
  // If set, a config file may give the value as a JSON object.
  void (*store_object)(RunConfig&, const Json&, const Origin&) = nullptr;
  bool takes_several = false;  // All the words that follow it, as in --package a b.

  bool is_positional() const { return !name.starts_with('-'); }
  bool repeats() const { return repetition != Repetition::kLastWins; }
  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  // Reads the text as the kind says. A flag takes none.
  void store(RunConfig& config, const std::string& text) const;
};

struct Subcommand {
  std::string name;
  std::string purpose;
  std::string example;
  std::vector<Option> options;
  ExitStatus (*run)(const RunConfig&);
};

}  // namespace layoutfuzz
