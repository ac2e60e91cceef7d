#include "tools/cli/suite.h"

#include <algorithm>
#include <set>

#include "harness/campaign/campaign_folder.h"
#include "harness/process/deadline.h"
#include "harness/process/interruption.h"
#include "support/text.h"
#include "tools/cli/config_file.h"
#include "tools/cli/terminal.h"

namespace layoutfuzz {
namespace {

using Typed = std::map<std::string, std::string>;

// Each flag with the word after it, which for one that takes a value is that value.
Typed typed_flags(int argc, char** argv) {
  Typed typed;
  for (int i = 2; i < argc && std::string_view(argv[i]) != "--"; ++i) {
    const std::string word = argv[i];
    const std::size_t equals = word.find('=');
    if (!word.starts_with('-')) continue;
    typed[word.substr(0, equals)] = equals != std::string::npos ? word.substr(equals + 1)
                                    : i + 1 < argc              ? argv[i + 1]
                                                                : "";
  }
  return typed;
}

std::vector<std::string> all_flags(const CommandLine& command_line) {
  std::set<std::string> flags;
  for (const auto& [command, options] : command_line.options()) {
    if (std::ranges::count(options, "--config", &DeclaredOption::name) == 0) continue;
    for (const DeclaredOption& option : options) {
      if (option.name.starts_with('-') && option.name != "--config") flags.insert(option.name);
    }
  }
  return {flags.begin(), flags.end()};
}

class Suite {
 public:
  Suite(const CommandLine& command_line, int argc, char** argv, Typed typed)
      : argc_(argc),
        argv_(argv),
        typed_(std::move(typed)),
        file_(typed_.at("--config"), all_flags(command_line)) {
    // A command that is given reproducers takes each one's target from it.
    const bool reads_cases = std::ranges::any_of(
        command_line.options().at(argv[1]),
        [](const DeclaredOption& option) { return !option.name.starts_with('-'); });
    for (const ConfigEntry& entry : file_.targets) {
      if (typed_.contains("--target") ? is_named(entry) : !reads_cases) prepare(entry);
    }
    if (runs_.empty()) prepare(file_.targets.size() == 1 ? file_.targets[0] : ConfigEntry());
  }

  int run() {
    if (runs_.size() == 1) return runs_[0].command();
    std::map<int, std::vector<std::string>> by_status;
    for (Run& run : runs_) {
      if (interruption() != 0) throw Interrupted();
      print_notice("== " + run.name);
      begin_turn(static_cast<int>(&runs_.back() - &run + 1), run.has_own_deadline);
      by_status[status_of(run)].push_back(run.name);
    }
    for (const auto& [status, names] : by_status) {
      const char* label = status == kClean      ? "clean"
                          : status == kFindings ? "with findings"
                                                : "not tested";
      print_notice(
          fmt::format("{} of {} targets {}: {}", names.size(), runs_.size(), label, join(names)));
    }
    for (const ExitStatus status : {kBadInput, kFindings, kCannotTest}) {
      if (by_status.contains(status)) return status;
    }
    return kClean;
  }

 private:
  struct Run {
    std::string name;
    std::unique_ptr<CommandLine> command_line;  // It owns the options.
    std::function<int()> command;
    bool has_own_deadline;
  };

  bool is_named(const ConfigEntry& entry) const {
    const auto target = typed_.find("--target");
    return target != typed_.end() &&
           (target->second == entry.name || target->second == entry.target);
  }

  // Every target's options are read before the first runs, so that a mistake shows at once.
  void prepare(const ConfigEntry& entry) {
    auto command_line = std::make_unique<CommandLine>();
    const std::vector<DeclaredOption>& options = command_line->options().at(argv_[1]);
    for (const DeclaredOption& option : options)
      configure(option, file_, entry, typed_.contains(option.name));
    std::function<int()> command = command_line->parse(argc_, argv_);
    for (const DeclaredOption& option : options) {
      if (option.name == "--target" && is_named(entry)) configure(option, file_, entry, false);
      if (file_.targets.size() > 1 && !entry.name.empty()) keep_apart(option, entry);
    }
    const auto run = [this, entry, command = std::move(command)] {
      try {
        return command();
      } catch (const InputError& error) {
        throw InputError(with_place(error.what(), file_, entry));
      }
    };
    const bool has_own_deadline =
        !typed_.contains("--deadline") &&
        std::ranges::count(entry.own, "--deadline", &ConfigValue::option) != 0;
    runs_.push_back({entry.name, std::move(command_line), run, has_own_deadline});
  }

  // Targets must not overwrite each other: each gets DIR/NAME, and baseline.NAME.json.
  void keep_apart(const DeclaredOption& option, const ConfigEntry& entry) const {
    const bool is_out = option.name == "--out";
    const bool is_typed = typed_.contains(option.name);
    const bool has_own = std::ranges::count(entry.own, option.name, &ConfigValue::option) != 0;
    if ((!is_out && option.name != "--baseline") || (has_own && !is_typed)) return;
    std::filesystem::path path =
        is_typed ? typed_.at(option.name) : shared_path(file_, option.name);
    if (is_out) return option.handle((path.empty() ? default_out() : path) / entry.name);
    if (!path.empty())
      option.handle(path.replace_extension(entry.name + path.extension().string()));
  }

  // As for a lone campaign: a folder that this suite has not used, or with --resume its last.
  std::filesystem::path default_out() const {
    int number = 1;
    while (std::ranges::any_of(file_.targets, [&](const ConfigEntry& entry) {
      return std::filesystem::exists(default_folder(number) / entry.name);
    }))
      ++number;
    const bool resumes = typed_.contains("--resume") ||
                         std::ranges::any_of(file_.shared, [](const ConfigValue& value) {
                           return value.option == "--resume" && value.json == true;
                         });
    return default_folder(resumes ? std::max(1, number - 1) : number);
  }

  // One target's trouble does not keep the others from running.
  static int status_of(const Run& run) {
    try {
      return run.command();
    } catch (const InputError& error) {
      print_error(run.name + ": " + error.what());
      return kBadInput;
    } catch (const CannotTest& error) {
      print_error(run.name + ": " + error.what());
      return kCannotTest;
    }
  }

  int argc_;
  char** argv_;
  Typed typed_;
  ConfigFile file_;
  std::vector<Run> runs_;
};

}  // namespace

std::optional<int> run_suite(const CommandLine& command_line, int argc, char** argv) {
  Typed typed = typed_flags(argc, argv);
  if (!typed.contains("--config") || typed["--config"].empty() || typed.contains("--help") ||
      typed.contains("-h"))
    return std::nullopt;
  const auto command = command_line.options().find(argv[1]);
  if (command == command_line.options().end() ||
      std::ranges::count(command->second, "--config", &DeclaredOption::name) == 0)
    return std::nullopt;
  return Suite(command_line, argc, argv, std::move(typed)).run();
}

}  // namespace layoutfuzz
