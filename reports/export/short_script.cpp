#include "reports/export/short_script.h"

#include "generators/case/case_json.h"
#include "generators/draw/spec_source.h"
#include "reports/export/loading.h"
#include "reports/export/script.h"
#include "reports/export/short_check.h"
#include "reports/export/tile_script.h"
#include "reports/formats/environment.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string indented(const std::string& code) {
  std::string text = replace_all("\n" + code, "\n", "\n    ").substr(1);
  text = replace_all(replace_all(text, "\n    \n", "\n\n"), "\n    \n", "\n\n");
  return text.erase(text.find_last_not_of(' ') + 1);
}

class ShortScriptWriter {
 public:
  ShortScriptWriter(const Reproducer& finding, const ScriptPlan& plan)
      : finding_(finding),
        settings_(finding.settings),
        plan_(plan),
        source_(make_operator(finding.definition)),
        call_(source_.with_defaults(case_from_json(finding.input)).call) {}

  ShortScript write(bool as_test) {
    Settings settings = settings_;
    std::vector<std::string> loading = take_search_path(settings);
    const std::string environment = environment_setup(settings, is_interpreted(finding_), needs_);
    needs_.add_import("torch");
    if (!loading.empty()) needs_.add_import("sys");
    const std::vector<std::string> aids = set_up_process();
    const ShortCheck check = short_check(finding_, source_.op(), call_, plan_, needs_);
    std::ranges::copy(aids, std::back_inserter(loading));
    for (const std::string& module : registering_modules(source_.op(), settings_))
      loading.push_back(is_python_name(module) ? "import " + module
                                               : module_expression(module, needs_));
    for (const std::string& statement : check.loading) {
      if (std::ranges::count(loading, statement) == 0) loading.push_back(statement);
    }
    const Dependencies::Code code = needs_.take();
    const std::string head =
        fmt::format("{}{}{}{}{}{}", environment, code.imports, code.fragments.empty() ? "" : "\n\n",
                    code.fragments, join(loading, "\n"), loading.empty() ? "" : "\n");
    const std::string body = join(check.statements, "\n") + "\n";
    std::string text = head + "\n" + body;
    if (as_test && environment.empty() && aids.empty() && !ends_worker(family_of(finding_.kind))) {
      text = fmt::format("{}\n\ndef {}():\n{}", head, test_name(finding_), indented(body));
    } else if (as_test) {
      text = fmt::format("import subprocess\nimport sys\n\n\n{}if __name__ == \"__main__\":\n{}",
                         isolated_test(finding_), indented(text));
    }
    return {kScriptOpening + text, check.compared, call_.mode};
  }

 private:
  bool has(Aid aid) const { return plan_.needs.contains(aid); }

  // Only the kernel's own import needs it, unless other imports come first.
  static std::vector<std::string> take_search_path(Settings& settings) {
    const auto path = settings.env.find("PYTHONPATH");
    if (path == settings.env.end() || !settings.imports.empty() ||
        without_home(path->second) != path->second)
      return {};
    std::vector<std::string> folders = split(settings.env.extract(path).mapped(), ":");
    std::ranges::transform(folders, folders.begin(), python_string);
    return {folders.size() == 1 ? "sys.path.insert(0, " + folders[0] + ")"
                                : "sys.path[:0] = [" + join(folders) + "]"};
  }

  // What comes before the kernel is imported.
  std::vector<std::string> set_up_process() {
    std::vector<std::string> lines;
    const bool is_flaggems = settings_.target == "flaggems";
    const auto call = [&](const std::string& function) { lines.push_back(function + "()"); };
    if (is_interpreted(finding_) && has(Aid::kInterpreterRepairs)) {
      call(needs_.use("repair_interpreter"));
    } else if (is_interpreted(finding_) && has(Aid::kLoopBounds)) {
      call(needs_.use("repair_loop_bounds"));
    }
    if (call_.mode == CallMode::kAutotuneTrials) {
      lines.push_back(fmt::format("{}(lambda: {})", needs_.use("pin_autotuning"), call_.tuning));
    } else if (has(Aid::kOneConfig) &&
               (finding_.verdict.launch.is_autotuned || call_.tuning != 0 || is_flaggems)) {
      lines.push_back(fmt::format("{}({})", needs_.use("keep_one_config"), call_.tuning));
    }
    if (is_flaggems && is_interpreted(finding_)) {
      call(needs_.use("interpret_flaggems"));
      call(needs_.use("bypass_flaggems_cache"));
    }
    if (has(Aid::kFreshMemory))
      lines.emplace_back(
          "torch.use_deterministic_algorithms(True, warn_only=True)  # Fills torch.empty.");
    if (settings_.device == "cpu" && settings_.threads > 1)
      lines.push_back(fmt::format("torch.set_num_threads({})", settings_.threads));
    const std::string device = python_string(settings_.device);
    if (has(Aid::kDefaultDevice) && settings_.device != "cpu" && !source_.op().binding.empty())
      lines.push_back(fmt::format("torch.set_default_device({})", device));
    if (settings_.device.find(':') != std::string::npos)
      lines.push_back(fmt::format("torch.get_device_module({0}).set_device({0})", device));
    return lines;
  }

  const Reproducer& finding_;
  const Settings& settings_;
  const ScriptPlan& plan_;
  SpecSource source_;
  Call call_;
  Dependencies needs_;
};

}  // namespace

const Symptom* scripted_symptom(const Reproducer& finding) {
  const Symptom* own = finding.symptom();
  const Symptom* wrong = finding.verdict.in_family(Family::kWrongResult);
  if (own == nullptr || wrong == nullptr || !finding.shows(Family::kWrongResult)) return own;
  const auto* write = own->as<StrayWrite>();
  return own->as<AllocationOverrun>() != nullptr || (write != nullptr && write->element < 0) ? wrong
                                                                                             : own;
}

std::optional<ShortScript> short_script(const Reproducer& finding, const ScriptPlan& plan,
                                        bool as_test) {
  if (!finding.definition.is_object() || is_tile_finding(finding) || finding.is_flaky() ||
      finding.needs_earlier_call())
    return std::nullopt;
  try {
    return within("the script", [&] { return ShortScriptWriter(finding, plan).write(as_test); });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void retarget(Reproducer& finding, const std::optional<std::string>& target,
              const std::optional<std::string>& device) {
  Settings& settings = finding.settings;
  // No run has shown what the interpreter would need.
  if (device == "cpu" && settings.device != "cpu") finding.script.reset();
  settings.device = device.value_or(settings.device);
  if (!target || *target == settings.target) return;
  settings.target = *target;
  if (!finding.script) return;
  // Nor what the other kernel needs, so it gets all that a worker would do for it.
  finding.script->needs.insert({Aid::kHarnessCall, Aid::kInterpreterRepairs, Aid::kOneConfig});
}

}  // namespace layoutfuzz
