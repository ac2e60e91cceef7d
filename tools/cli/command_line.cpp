#include "tools/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <span>

#include "reports/formats/environment.h"
#include "support/errors.h"
#include "support/escape.h"
#include "support/text.h"
#include "tools/cli/option_table.h"

namespace layoutfuzz {
namespace {

void declare_option(CLI::App& app, const Option& option, CommandLine& line) {
  using Texts = std::vector<std::string>;
  const auto record = [&](const Texts& texts) { line.values[option.name] = texts; };
  if (option.is<option_kind::Flag>()) {
    app.add_flag_callback(
        option.name, [record] { record({""}); }, option.help);
    return;
  }
  CLI::Option* declared = nullptr;
  if (option.repeats()) {
    declared = app.add_option_function<Texts>(option.name, record, option.help)
                   ->allow_extra_args(option.is_positional() || option.takes_several);
  } else {
    const auto record_one = [record](const std::string& text) { record({text}); };
    declared = app.add_option_function<std::string>(option.name, record_one, option.help)
                   ->multi_option_policy(option.is_positional() ? CLI::MultiOptionPolicy::Throw
                                                                : CLI::MultiOptionPolicy::TakeLast);
  }
  declared->type_name(option.placeholder)->required(option.is_positional());
}

const Subcommand* chosen_command(const CLI::App& app) {
  for (const Subcommand& command : option_table()) {
    if (app.got_subcommand(command.name)) return &command;
  }
  return nullptr;
}

std::string describe_unexpected_word(const CLI::App& app) {
  std::vector<std::string> known;
  if (const Subcommand* chosen = chosen_command(app)) {
    for (const Option& option : chosen->options) known.push_back(option.name);
  } else {
    for (const Subcommand& command : option_table()) known.push_back(command.name);
    std::ranges::sort(known);
  }
  const std::string word = app.remaining(/*recurse=*/true).at(0);
  const std::string guess = did_you_mean(word.substr(0, word.find('=')), known);
  return fmt::format("'{}' was not expected{}", word, guess.empty() ? " (see --help)" : guess);
}

}  // namespace

std::optional<std::string> CommandLine::value(const std::string& option) const {
  const auto found = values.find(option);
  if (found == values.end() || found->second.empty()) return std::nullopt;
  return found->second.back();
}

void CommandLine::store(const Option& option, RunConfig& config) const {
  if (!has(option.name)) return;
  try {
    for (const std::string& typed : values.at(option.name)) option.store(config, typed);
  } catch (const InputError& error) {
    if (option.is_positional()) throw;
    throw InputError(option.name + ": " + error.what());
  }
}

std::variant<CommandLine, ExitStatus> parse_command_line(int argc, char** argv) {
  CommandLine line;
  CLI::App app("Finds the strides, offsets and shapes that a tensor kernel gets wrong.",
               "layoutfuzz");
  app.set_version_flag("--version", "layoutfuzz " + layoutfuzz_version());
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 nothing found, 1 findings, 2 bad usage or input, 3 could not test.");
  for (const Subcommand& command : option_table()) {
    CLI::App& declared = *app.add_subcommand(command.name, command.purpose);
    declared.footer("Example:\n  " + command.example);
    for (const Option& option : command.options) declare_option(declared, option, line);
  }
  // What follows "--" is another program's, and nothing in it is ours to interpret.
  const std::span words(argv, argc);
  const bool takes_command = argc > 1 && std::string_view(argv[1]) == kRecordCommand;
  const auto dashes =
      takes_command ? std::ranges::find(words, std::string_view("--")) : words.end();
  try {
    app.parse(static_cast<int>(dashes - words.begin()), argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kClean;
  } catch (const CLI::ExtrasError&) {
    const bool lacks_dashes = takes_command && dashes == words.end();
    throw InputError(describe_unexpected_word(app) +
                     (lacks_dashes ? "; the command to record goes after --" : ""));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{} (see --help)", error.what()));
  }
  line.command = chosen_command(app);
  if (line.command == nullptr) {
    std::cerr << app.help();
    return kBadInput;
  }
  for (const Option& option : line.command->options) {  // --flag=false calls no callback.
    if (app.get_subcommand(line.command->name)->count(option.name) != 0)
      line.values.try_emplace(option.name);
  }
  if (dashes != words.end()) line.rest.assign(dashes + 1, words.end());
  line.text = "layoutfuzz";
  for (int i = 1; i < argc; ++i) line.text += " " + shell_word(anonymous(argv[i]));
  return line;
}

}  // namespace layoutfuzz
