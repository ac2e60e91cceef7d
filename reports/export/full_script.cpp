#include "reports/export/full_script.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/draw/spec_source.h"
#include "reports/export/checks.h"
#include "reports/export/dependencies.h"
#include "reports/export/inputs.h"
#include "reports/export/loading.h"
#include "reports/export/script.h"
#include "reports/render/assets.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Operator operator_of(const Reproducer& finding) {
  if (!finding.definition.is_object()) {
    throw InputError(
        "it does not record its operator, as a file written by hand need not; export the "
        "reproducer that layoutfuzz shrink makes of it");
  }
  return within("operator", [&] { return make_operator(finding.definition); });
}

class FullScriptWriter {
 public:
  explicit FullScriptWriter(const Reproducer& finding)
      : finding_(finding),
        settings_(finding.settings),
        source_(operator_of(finding)),
        case_(
            within("case", [&] { return source_.with_defaults(case_from_json(finding.input)); })) {}

  std::string write(bool as_test) {
    // First, so that only its own imports precede it.
    const bool may_be_triton = settings_.device == "cpu" && is_python() && ends_process();
    const std::string environment =
        environment_setup(settings_, is_interpreted() || may_be_triton, needs_);
    const bool isolates =
        as_test && (ends_process() || pins() || !environment.empty() || !case_.before.empty());
    needs_.add_import("torch");
    const std::string before_loading = adaptations() + registrations();
    const std::string kernel = kernel_expression(target_, op_, case_.call, needs_);
    const std::string inputs = input_functions();
    const std::string check = check_statements(finding_, op_, case_.call, needs_);
    const std::string setup = process_setup();
    const std::string calls = earlier_calls() + checked_call();
    const std::string test = as_test ? test_function(isolates) : "";
    const Dependencies::Code code = needs_.take();
    std::string script = fmt::format(
        fmt::runtime(asset("tensor_script.py.in")), fmt::arg("header", script_header(finding_)),
        fmt::arg("environment", environment), fmt::arg("imports", code.imports),
        fmt::arg("device", python_string(settings_.device)),
        fmt::arg("tuning", pins() ? fmt::format("TUNING = {}\n", case_.call.tuning) : ""),
        fmt::arg("before_loading", before_loading), fmt::arg("kernel", kernel),
        fmt::arg("inputs", inputs), fmt::arg("check", check), fmt::arg("setup", setup),
        fmt::arg("calls", calls), fmt::arg("test", test), fmt::arg("fragments", code.fragments),
        fmt::arg("entry",
                 as_test && !isolates ? "" : "if __name__ == \"__main__\":\n    main()\n"));
    return script.erase(script.find_last_not_of('\n') + 2);
  }

 private:
  bool is_flaggems() const { return settings_.target == "flaggems"; }
  bool is_python() const { return target_.starts_with("py:") || target_.starts_with("ops:"); }
  bool ends_process() const {
    return finding_.shows(Family::kCrash) || finding_.shows(Family::kTimeout);
  }
  bool is_interpreted() const { return layoutfuzz::is_interpreted(finding_); }
  bool pins() const {
    // A call that dies cannot say what it launched.
    const bool is_tuned = is_flaggems() || finding_.verdict.launch.is_autotuned ||
                          (ends_process() && case_.call.tuning != 0) ||
                          case_.call.mode == CallMode::kAutotuneTrials;
    return is_tuned && target_ != "aten" && (!settings_.tunes_itself || is_interpreted());
  }
  // A plain wrong value is known not to depend on what surrounds the storages.
  bool needs_margins() const {
    const auto is_plain = [](Kind kind) {
      return kind == Kind::kWrongValue || kind == Kind::kWrongMetadata ||
             kind == Kind::kUnexpectedAlias;
    };
    return finding_.is_flaky() || !case_.before.empty() || !is_plain(finding_.kind) ||
           !std::ranges::all_of(finding_.verdict.symptoms, is_plain, &Symptom::kind);
  }

  // What a worker does to Triton and FlagGems before it loads the kernel.
  std::string adaptations() {
    std::string code;
    if (is_interpreted())
      code += fmt::format("    {}()  # Triton's; a GPU needs none of this.\n",
                          needs_.use("repair_interpreter"));
    if (pins()) code += fmt::format("    {}(lambda: TUNING)\n", needs_.use("pin_autotuning"));
    if (!is_flaggems()) return code;
    needs_.add_import("os");
    code += "    os.environ[\"FLAGGEMS_DB_URL\"] = \"sqlite:///:memory:\"\n";
    if (!is_interpreted()) return code;
    code += fmt::format("    {}()\n", needs_.use("interpret_flaggems"));
    return code + fmt::format("    {}()\n", needs_.use("bypass_flaggems_cache"));
  }

  std::string registrations() {
    std::string code;
    for (const std::string& module : registering_modules(op_, settings_))
      code += "    " + module_expression(module, needs_) + "\n";
    return code;
  }

  std::string input_functions() {
    const InputStyle style{settings_.device, needs_margins(), is_flaggems(),
                           faults_on_memory(finding_)};
    std::string code;
    for (std::size_t i = 0; i < case_.before.size(); ++i)
      code +=
          inputs_function(fmt::format("earlier_inputs{}", i), op_, case_.before[i], style, needs_);
    return code + inputs_function("make_inputs", op_, case_.call, style, needs_);
  }

  std::string process_setup() {
    const char* packages = is_flaggems()       ? R"(, "triton", "flag_gems")"
                           : target_ == "aten" ? ""
                                               : R"(, "triton")";
    std::string code = fmt::format("    {}(DEVICE{})\n", needs_.use("print_environment"), packages);
    if (ends_process()) {
      needs_.add_import("faulthandler");
      code += "    faulthandler.enable()\n";
    }
    if (settings_.device == "cpu" && (settings_.threads > 1 || target_ == "aten"))
      code += fmt::format("    torch.set_num_threads({})\n", settings_.threads);
    if (settings_.device.find(':') != std::string::npos)
      code += "    torch.get_device_module(DEVICE).set_device(DEVICE)\n";
    return code;
  }

  std::string set_tuning(const Call& call) const {
    return pins() ? fmt::format("    globals()[\"TUNING\"] = {}\n", call.tuning) : "";
  }

  std::string earlier_calls() {
    if (case_.before.empty()) return "";
    needs_.add_import("contextlib");
    std::string code;
    for (std::size_t i = 0; i < case_.before.size(); ++i) {
      code += set_tuning(case_.before[i]);
      code += fmt::format("    args, kwargs = earlier_inputs{}()\n", i);
      code += "    with contextlib.suppress(Exception):\n";
      if (op_.reference == "self")
        code += fmt::format("        kernel(*{0}(args, DEVICE), **{0}(kwargs, DEVICE))\n",
                            needs_.use("packed"));
      code += "        kernel(*args, **kwargs)\n";
    }
    return code + set_tuning(case_.call);
  }

  std::string checked_call() const {
    if (!finding_.is_flaky()) return "    check(kernel)\n";
    const std::int64_t tries = 20 * finding_.runs / std::max<std::int64_t>(finding_.failures, 1);
    return fmt::format("    for _ in range({}):\n        check(kernel)\n", tries);
  }

  std::string test_function(bool isolates) {
    if (!isolates) return fmt::format("def {}():\n    main()\n\n\n", test_name(finding_));
    needs_.add_import("subprocess");
    needs_.add_import("sys");
    return isolated_test(finding_);
  }

  const Reproducer& finding_;
  const Settings& settings_;
  SpecSource source_;
  const Operator& op_ = source_.op();
  std::string target_ = op_.target_within(settings_.target);
  Case case_;
  Dependencies needs_;
};

}  // namespace

std::string full_script(const Reproducer& finding, bool as_test) {
  return FullScriptWriter(finding).write(as_test);
}

}  // namespace layoutfuzz
