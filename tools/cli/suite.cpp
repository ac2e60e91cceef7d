#include "tools/cli/suite.h"

#include <algorithm>

#include "harness/campaign/campaign_folder.h"
#include "tools/cli/config_file.h"
#include "tools/cli/option_table.h"

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

class SuitePlanner {
 public:
  explicit SuitePlanner(CommandLine line) : line_(std::move(line)) {
    const std::string file = line_.value(kConfigOption).value_or("");
    if (!file.empty()) file_ = read_config_file(file);
  }

  std::vector<SuiteRun> runs() const {
    // A command that is given reproducers takes each one's target from it.
    const bool reads_cases = std::ranges::any_of(line_.command->options, &Option::is_positional);
    std::vector<SuiteRun> runs;
    for (const ConfigEntry& entry : file_.targets) {
      if (line_.has(kTargetOption) ? is_chosen(entry) : !reads_cases) runs.push_back(run_of(entry));
    }
    if (runs.empty())
      runs.push_back(run_of(file_.targets.size() == 1 ? file_.targets[0] : ConfigEntry()));
    return runs;
  }

 private:
  bool is_chosen(const ConfigEntry& entry) const {
    const std::optional<std::string> target = line_.value(kTargetOption);
    return target == entry.name || target == entry.target;
  }

  SuiteRun run_of(const ConfigEntry& entry) const {
    CommandLine line = line_;
    if (is_chosen(entry)) line.values.erase(kTargetOption);  // It only picked the entry.
    SuiteRun run{.name = entry.name, .config = {.command = line.text}};
    run.config.record.command = line.rest;
    run.has_own_deadline = !line.has(kDeadlineOption) && entry.own.contains(kDeadlineOption);
    for (const Option& option : line.command->options) {
      for (const ConfigValue* value : values_that_count(option, entry, line.has(option.name))) {
        value->store(option, run.config);
        run.origins[option.name] = value->origin;
      }
      line.store(option, run.config);
      if (const std::optional<fs::path> path = own_path(option, entry))
        option.store(run.config, path->string());
    }
    return run;
  }

  std::vector<const ConfigValue*> values_that_count(const Option& option, const ConfigEntry& entry,
                                                    bool is_typed) const {
    const bool accumulates = option.repetition == Repetition::kAccumulates;
    std::vector<const ConfigValue*> values;
    if (is_typed && !accumulates) return values;
    for (const ConfigValues* layer : {&file_.shared, &entry.own}) {
      if (!layer->contains(option.name)) continue;
      if (!accumulates) values.clear();
      values.push_back(&layer->at(option.name));
    }
    return values;
  }

  // In place of a path that several targets would otherwise all write to.
  std::optional<fs::path> own_path(const Option& option, const ConfigEntry& entry) const {
    const auto* kind = std::get_if<option_kind::Path>(&option.kind);
    if (kind == nullptr || kind->per_target == PerTarget::kShared) return std::nullopt;
    if (file_.targets.size() < 2 || entry.name.empty()) return std::nullopt;
    fs::path path;
    if (const std::optional<std::string> typed = line_.value(option.name)) {
      path = *typed;
    } else if (entry.own.contains(option.name)) {
      return std::nullopt;
    } else if (file_.shared.contains(option.name)) {
      path = file_.shared.at(option.name).as_path();
    }
    if (kind->per_target == PerTarget::kSubfolder)
      return (path.empty() ? default_out() : path) / entry.name;
    if (path.empty()) return std::nullopt;
    return path.replace_extension(entry.name + path.extension().string());
  }

  // As for a lone campaign: a folder that this suite has not used, or with --resume its last.
  fs::path default_out() const {
    int number = 1;
    while (std::ranges::any_of(file_.targets, [&](const ConfigEntry& entry) {
      return fs::exists(default_folder(number) / entry.name);
    }))
      ++number;
    const auto shared = file_.shared.find(kResumeOption);
    const bool resumes = line_.has(kResumeOption)
                             ? line_.value(kResumeOption).has_value()
                             : shared != file_.shared.end() && shared->second.json == true;
    return default_folder(resumes ? std::max(1, number - 1) : number);
  }

  CommandLine line_;
  ConfigFile file_;
};

}  // namespace

std::vector<SuiteRun> plan_suite(const CommandLine& line) { return SuitePlanner(line).runs(); }

}  // namespace layoutfuzz
