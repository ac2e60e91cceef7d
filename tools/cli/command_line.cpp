#include "tools/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <map>

#include "reports/formats/environment.h"
#include "reports/render/text_report.h"
#include "support/errors.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/suite.h"

namespace layoutfuzz {
namespace {

std::string command_as_typed;

void handle_as(const std::string& name, const Subcommand::Handler& handle,
               const std::string& text) {
  try {
    handle(text);
  } catch (const InputError& error) {
    throw InputError(name.starts_with('-') ? name + ": " + error.what() : error.what());
  }
}

}  // namespace

void Subcommand::option(const std::string& name, const std::string& placeholder,
                        const std::string& help, const Handler& handle) {
  declared_.push_back({name, placeholder, DeclaredOption::Arity::kOne, handle});
  app_.add_option_function<std::string>(
          name, [=](const std::string& text) { handle_as(name, handle, text); }, help)
      ->type_name(placeholder)
      ->multi_option_policy(name.starts_with('-') ? CLI::MultiOptionPolicy::TakeLast
                                                  : CLI::MultiOptionPolicy::Throw)
      ->required(!name.starts_with('-'));
}

void Subcommand::repeated(const std::string& name, const std::string& placeholder,
                          const std::string& help, const Handler& handle) {
  declared_.push_back({name, placeholder, DeclaredOption::Arity::kMany, handle});
  const auto handle_all = [=](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) handle_as(name, handle, text);
  };
  app_.add_option_function<std::vector<std::string>>(name, handle_all, help)
      ->type_name(placeholder)
      ->allow_extra_args(!name.starts_with('-'))
      ->required(!name.starts_with('-'));
}

void Subcommand::number(const std::string& name, const std::string& help, std::int64_t low,
                        std::int64_t high, const std::function<void(std::int64_t)>& handle) {
  option(name, "N", help, [=](const std::string& text) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < low || value > high) {
      throw InputError(
          fmt::format("expected a whole number from {} to {}, not '{}'", low, high, text));
    }
    handle(value);
  });
}

void Subcommand::flag(const std::string& name, const std::string& help, bool& set) {
  declared_.push_back(
      {name, "", DeclaredOption::Arity::kFlag, [&set](const std::string&) { set = true; }});
  app_.add_flag_callback(
      name, [&set] { set = true; }, help);
}

void Subcommand::accepts_objects(DeclaredOption::ObjectHandler handle) {
  declared_.back().handle_object = std::move(handle);
}

void Subcommand::runs(std::function<int()> command) {
  app_.callback([&chosen = chosen_, command = std::move(command)] { chosen = command; });
}

CommandLine::CommandLine()
    : app_(std::make_unique<CLI::App>(
          "Finds the strides, offsets and shapes that a tensor kernel gets wrong.", "layoutfuzz")) {
  app_->set_version_flag("--version", "layoutfuzz " + layoutfuzz_version());
  app_->require_subcommand(0, 1);
  app_->footer("Exit status: 0 nothing found, 1 findings, 2 bad usage or input, 3 could not test.");
  for (const auto add_command : {add_run, add_replay, add_shrink, add_export, add_gate, add_report,
                                 add_merge, add_explain, add_bench, add_ops, add_env})
    add_command(*this);
}

CommandLine::~CommandLine() = default;

Subcommand CommandLine::add(const std::string& name, const std::string& purpose,
                            const std::string& example) {
  return {*app_->add_subcommand(name, purpose)->footer("Example:\n  " + example), chosen_,
          declared_[name]};
}

int CommandLine::run(int argc, char** argv) {
  command_as_typed = "layoutfuzz";
  for (int i = 1; i < argc; ++i) command_as_typed += " " + shell_word(anonymous(argv[i]));
  if (const std::optional<int> status = run_suite(*this, argc, argv)) return *status;
  return parse(argc, argv)();
}

std::function<int()> CommandLine::parse(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    return [status = app_->exit(request)] { return status; };
  } catch (const CLI::ExtrasError&) {
    const std::vector<CLI::App*> commands = app_->get_subcommands();
    const std::string word = app_->remaining(/*recurse=*/true).at(0);
    std::vector<std::string> known;
    for (const auto& [command, options] : declared_) {
      if (commands.empty()) known.push_back(command);
      if (commands.empty() || commands[0]->get_name() != command) continue;
      for (const DeclaredOption& option : options) known.push_back(option.name);
    }
    const std::string guess = did_you_mean(word.substr(0, word.find('=')), known);
    throw InputError(
        fmt::format("'{}' was not expected{}", word, guess.empty() ? " (see --help)" : guess));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see --help)", error.what()));
  }
  if (chosen_) return chosen_;
  std::cerr << app_->help();
  return [] { return kBadInput; };
}

const std::string& typed_command() { return command_as_typed; }

}  // namespace layoutfuzz
