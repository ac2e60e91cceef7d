#include "reports/export/loading.h"

#include <algorithm>

#include "generators/spec/backward.h"
#include "generators/spec/target_name.h"
#include "reports/export/literals.h"
#include "reports/formats/environment.h"
#include "support/errors.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string with_members(std::string expression, const std::vector<std::string>& members) {
  for (const std::string& member : members) {
    expression = is_python_name(member)
                     ? fmt::format("{}.{}", expression, member)
                     : fmt::format("getattr({}, {})", expression, python_string(member));
  }
  return expression;
}

// With only the objects that the call holds.
std::string binding_literal(const Operator& op, const Call& call) {
  Json binding = parse_json(op.binding);
  const Json objects = binding.value("objects", Json::object());
  for (const auto& item : objects.items()) {
    if (std::ranges::count(call.arguments, Value(item.key()), &Argument::value) == 0)
      binding["objects"].erase(item.key());
  }
  return python_literal(binding);
}

std::string callable_expression(std::string function, const Operator& op, const Call& call,
                                Dependencies& needs) {
  std::vector<std::string> forward;
  for (const Parameter& parameter : op.schema.parameters) {
    if (parameter.name == kWrt && is_backward_name(op.name())) break;
    if (!parameter.keyword_only) forward.push_back(python_string(parameter.name));
  }
  if (!op.binding.empty())
    function = fmt::format("{}({}, [{}], {})", needs.use("bound"), function, join(forward),
                           binding_literal(op, call));
  std::vector<std::string> defaults;
  bool has_default_value = false;
  for (std::size_t i = 0; i < op.schema.parameters.size(); ++i) {
    const Parameter& parameter = op.schema.parameters[i];
    if (!parameter.default_value) continue;
    has_default_value = has_default_value || parameter.default_value == call.arguments.at(i).value;
    defaults.push_back(fmt::format(
        "{}: {}", parameter.keyword_only ? python_string(parameter.name) : std::to_string(i),
        python_value(*parameter.default_value, needs, parameter.type)));
  }
  if (has_default_value)
    function =
        fmt::format("{}({}, {{{}}})", needs.use("defaults_optional"), function, join(defaults));
  if (!is_backward_name(op.name())) return function;
  return fmt::format("{}({}, [{}])", needs.use("with_backward"), function, join(forward));
}

std::string flaggems_expression(const Operator& op, const Call& call, Dependencies& needs) {
  std::string function = fmt::format("{{entry[0]: entry[1] for entry in {}._FULL_CONFIG}}[{}]",
                                     module_expression("flag_gems", needs),
                                     python_string(replace_all(op.name(), "aten::", "")));
  if (std::ranges::none_of(call.tensors, [](const Tensor& each) { return each.conj || each.neg; }))
    return function;
  return fmt::format("{}({}, {})", needs.use("with_lazy_bits_resolved"), function,
                     python_string(op.name()));
}

}  // namespace

bool is_interpreted(const Reproducer& finding) {
  const Settings& settings = finding.settings;
  const bool is_python = settings.target != "aten" && !settings.target.starts_with("lib:");
  return settings.device == "cpu" &&
         (settings.target == "flaggems" || (is_python && finding.verdict.launch.is_interpreted));
}

std::string environment_setup(const Settings& settings, bool interprets, Dependencies& needs) {
  std::string lines;
  if (interprets) lines += "os.environ[\"TRITON_INTERPRET\"] = \"1\"\n";
  for (const auto& [name, value] : settings.env) {
    if (value.empty()) {
      lines += fmt::format("os.environ.pop({}, None)\n", python_string(name));
      continue;
    }
    const std::string shown = without_home(value);
    lines += fmt::format("os.environ[{}] = {}{}", python_string(name), python_string(shown),
                         shown == value ? "\n" : ".replace(\"~/\", os.path.expanduser(\"~/\"))\n");
  }
  if (!lines.empty()) needs.add_import("os");
  if (settings.env.contains("PYTHONPATH") && !settings.env.at("PYTHONPATH").empty()) {
    needs.add_import("sys");
    lines += "sys.path[:0] = os.environ[\"PYTHONPATH\"].split(\":\")\n";
  }
  for (const std::string& module : settings.imports)
    lines += module_expression(module, needs) + "\n";
  if (lines.empty()) return "";
  const Dependencies::Code code = needs.take();
  return fmt::format("{}\n{}{}\n", code.imports, code.fragments, lines);
}

std::vector<std::string> registering_modules(const Operator& op, const Settings& settings) {
  const TargetName name = parse_target_name(op.target_within(settings.target));
  if (name.scheme == Scheme::kOperators && op.imports.empty() && settings.imports.empty())
    return {name.source};
  return op.imports;
}

std::string dispatcher_expression(const Operator& op) {
  std::vector<std::string> path = split(op.name(), ":.");
  if (is_backward_name(op.name())) path.pop_back();
  if (path.size() == 2) path.emplace_back("default");
  return with_members("torch.ops", path);
}

std::string module_expression(const std::string& module, Dependencies& needs) {
  if (is_python_file(module))
    return fmt::format("{}({})", needs.use("import_file"), python_string(module));
  needs.add_import("importlib");
  return fmt::format("importlib.import_module({})", python_string(module));
}

std::string python_callable(const std::string& target, Dependencies& needs) {
  const TargetName name = parse_target_name(target);
  return with_members(module_expression(name.source, needs), split(name.member, "."));
}

std::string kernel_expression(const std::string& target, const Operator& op, const Call& call,
                              Dependencies& needs) {
  if (target == "aten") return dispatcher_expression(op);
  if (target == "flaggems") return flaggems_expression(op, call, needs);
  const TargetName name = parse_target_name(target);
  if (name.scheme == Scheme::kPython)
    return callable_expression(python_callable(target, needs), op, call, needs);
  if (name.scheme == Scheme::kOperators)
    return callable_expression(dispatcher_expression(op), op, call, needs);
  if (name.scheme == Scheme::kLibrary) {
    return fmt::format("{}({}, {}, {}, DEVICE)", needs.use("library_kernel"),
                       python_string(name.source), python_string(name.member),
                       python_string(op.name()));
  }
  throw InputError("a script cannot call the target '" + target +
                   "'; use layoutfuzz replay, or name a Python wrapper with --target py:FILE:NAME");
}

}  // namespace layoutfuzz
