#include "reports/export/script.h"

#include <algorithm>

#include "generators/case/case_json.h"
#include "generators/draw/problem.h"
#include "reports/export/checks.h"
#include "reports/export/helper_library.h"
#include "reports/export/inputs.h"
#include "reports/export/loading.h"
#include "reports/export/tile_script.h"
#include "reports/formats/environment.h"
#include "reports/render/text_report.h"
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
  const auto domain = optional_as<std::string>(finding.definition, "domain", "tensor");
  if (domain != "tensor")
    throw InputError("a " + domain + " case has no PyTorch script; use layoutfuzz replay");
  return within("operator", [&] { return make_operator(finding.definition); });
}

class ScriptWriter {
 public:
  explicit ScriptWriter(const Reproducer& finding)
      : finding_(finding),
        settings_(finding.settings),
        op_(operator_of(finding)),
        case_(within("case", [&] { return adopt(op_, case_from_json(finding.input)); })) {}

  std::string write(bool as_test) const {
    const InputStyle style{settings_.device, needs_margins(), is_flaggems(),
                           faults_on_memory(finding_)};
    std::string body = load_function();
    for (std::size_t i = 0; i < case_.before.size(); ++i)
      body += inputs_function(fmt::format("earlier_inputs{}", i), op_, case_.before[i], style);
    body += inputs_function("make_inputs", op_, case_.call, style);
    body += check_function(finding_, op_, case_.call) + main_function();
    const bool isolates = as_test && needs_own_process();
    if (as_test) body += test_function(isolates);
    const std::string entry =
        as_test && !isolates ? "" : "if __name__ == \"__main__\":\n    main()\n";
    const ScriptSupport support = support_for(body);
    std::string script = fmt::format("{}{}{}{}\nDEVICE = {}\n{}\n\n{}{}{}", script_header(finding_),
                                     early_lines(), isolates ? "import subprocess\n" : "",
                                     support.imports, python_string(settings_.device),
                                     pins() ? fmt::format("TUNING = {}\n", case_.call.tuning) : "",
                                     body, support.definitions, entry);
    return script.erase(script.find_last_not_of('\n') + 2);
  }

 private:
  bool is_flaggems() const { return settings_.target == "flaggems"; }
  bool ends_process() const {
    return shows_family(finding_, Kind::kCrash) || shows_family(finding_, Kind::kTimeout);
  }
  bool has_remark(const char* start) const {
    return std::ranges::any_of(finding_.verdict.remarks,
                               [&](const std::string& each) { return each.starts_with(start); });
  }
  bool is_interpreted() const {
    return settings_.device == "cpu" &&
           (is_flaggems() || (settings_.target.starts_with("py:") && has_remark("interpreted")));
  }
  bool pins() const {
    // A call that dies leaves no remark on what ran.
    const bool is_tuned =
        is_flaggems() || has_remark("autotune") || (ends_process() && case_.call.tuning != 0);
    return is_tuned && settings_.target != "aten" &&
           (!settings_.tunes_itself || is_interpreted());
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
  bool needs_own_process() const {
    return ends_process() || pins() || !early_lines().empty() || !case_.before.empty();
  }

  // What must happen before torch and triton are imported.
  std::string early_lines() const {
    std::string lines;
    const bool may_be_triton =
        settings_.device == "cpu" && settings_.target.starts_with("py:") && ends_process();
    if (is_interpreted() || may_be_triton) lines += "os.environ[\"TRITON_INTERPRET\"] = \"1\"\n";
    for (const auto& [name, value] : settings_.env) {
      const std::string shown = without_home(value);
      lines +=
          fmt::format("os.environ[{}] = {}{}", python_string(name), python_string(shown),
                      shown == value ? "\n" : ".replace(\"~/\", os.path.expanduser(\"~/\"))\n");
    }
    for (const std::string& module : settings_.imports) lines += module_expression(module) + "\n";
    if (lines.empty()) return "";
    const ScriptSupport support = support_for(lines);
    return fmt::format("{}\n{}{}\n", support.imports, support.definitions, lines);
  }

  std::string load_function() const {
    std::string code = "def load_kernel():\n";
    if (is_interpreted()) code += "    repair()  # Of Triton's interpreter; a GPU needs none.\n";
    if (pins()) code += "    pin_autotuning()\n";
    if (is_flaggems()) code += "    os.environ[\"FLAGGEMS_DB_URL\"] = \"sqlite:///:memory:\"\n";
    if (is_flaggems() && is_interpreted()) {
      code +=
          "    _imitate_gpu()\n    _disguise_interpreted_functions()\n"
          "    entries = importlib.import_module(\"flag_gems.utils.libentry\")\n"
          "    _adapt_kernel_cache(entries.LibEntry, True)\n";
    }
    return fmt::format("{}    return {}\n\n\n", code,
                       kernel_expression(settings_.target, op_, case_.call));
  }

  std::string earlier_calls() const {
    std::string code;
    for (std::size_t i = 0; i < case_.before.size(); ++i) {
      if (pins()) code += fmt::format("    globals()[\"TUNING\"] = {}\n", case_.before[i].tuning);
      code += fmt::format(
          "    args, kwargs = earlier_inputs{}()\n    with contextlib.suppress(Exception):\n{}     "
          "   kernel(*args, **kwargs)\n",
          i,
          op_.reference == "self"
              ? "        kernel(*packed(args, DEVICE), **packed(kwargs, DEVICE))\n"
              : "");
    }
    if (pins() && !code.empty())
      code += fmt::format("    globals()[\"TUNING\"] = {}\n", case_.call.tuning);
    return code;
  }

  std::string main_function() const {
    const char* packages = is_flaggems()                ? R"("triton", "flag_gems")"
                           : settings_.target == "aten" ? ""
                                                        : R"("triton")";
    std::string code = fmt::format("def main():\n    print_environment({})\n", packages);
    if (ends_process()) code += "    faulthandler.enable()\n";
    if (settings_.device == "cpu" && (settings_.threads > 1 || settings_.target == "aten"))
      code += fmt::format("    torch.set_num_threads({})\n", settings_.threads);
    if (settings_.device.find(':') != std::string::npos)
      code += "    torch.get_device_module(DEVICE).set_device(DEVICE)\n";
    code += "    kernel = load_kernel()\n" + earlier_calls();
    if (finding_.is_flaky()) {
      const std::int64_t tries = 20 * finding_.runs / std::max<std::int64_t>(finding_.failures, 1);
      code += fmt::format("    for _ in range({}):\n    ", tries);
    }
    return code + "    check(kernel)\n    print(\"passes\")\n\n\n";
  }

  std::string test_function(bool isolates) const {
    return fmt::format("def {}():\n{}", test_name(finding_),
                       isolates ? "    # It may end its process, or depend on what has run in it.\n"
                                  "    subprocess.run([sys.executable, __file__], check=True)\n\n\n"
                                : "    main()\n\n\n");
  }

  const Reproducer& finding_;
  const Settings& settings_;
  Operator op_;
  Case case_;
};

}  // namespace

std::string python_script(const Reproducer& finding) {
  return is_tile_finding(finding) ? tile_script(finding, false)
                                  : ScriptWriter(finding).write(false);
}

std::string pytest_module(const Reproducer& finding) {
  return is_tile_finding(finding) ? tile_script(finding, true) : ScriptWriter(finding).write(true);
}

std::string script_header(const Reproducer& finding) {
  // The first two lines of a script could name its encoding, so they hold no foreign text.
  std::string text = "# Found by layoutfuzz. It fails while the bug exists.\n#\n";
  std::vector<std::string> lines = caveats_of(finding);
  if (const Symptom* symptom = finding.symptom()) lines.insert(lines.begin(), symptom->summary);
  lines.insert(lines.begin(), title_of(finding));
  for (const std::string& line : lines) text += "# " + one_line(line, 300) + "\n";
  return text + "\n";
}

std::string test_name(const Reproducer& finding) {
  return "test_" + replace_all(replace_all(finding.id(), "-", "_"), ".", "_");
}

std::string title_of(const Reproducer& finding) {
  return one_line(fmt::format("{} in {} ({})", name_of(finding.kind), finding.op, finding.trigger),
                  200);
}

}  // namespace layoutfuzz
