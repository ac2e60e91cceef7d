#include "reports/export/short_call.h"

#include <algorithm>

#include "generators/spec/backward.h"
#include "generators/spec/target_name.h"
#include "reports/export/literals.h"
#include "reports/export/loading.h"
#include "reports/export/modes.h"
#include "reports/export/objects.h"
#include "support/escape.h"
#include "support/json.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::string_view kMethod = "torch.Tensor.";

// A seed and autocast take the worker's own wrapper.
bool needs_wrapper(const Operator& op) {
  const Json binding = op.binding.empty() ? Json::object() : parse_json(op.binding);
  return binding.value("random", Json(false)) != false || binding.contains("autocast");
}

}  // namespace

ShortCall::ShortCall(const std::string& target, const std::string& public_name,
                     const std::string& variable, const Operator& op, const Call& call,
                     const ScriptPlan& plan, const std::string& device, Dependencies& needs)
    : op_(op), call_(call), device_(device), needs_(needs) {
  const bool is_library = target == "aten" || target == "flaggems";
  omits_defaults_ = is_library || plan.needs.contains(Aid::kNoDefaults);
  const bool has_lazy_bits =
      std::ranges::any_of(call.tensors, [](const Tensor& each) { return each.conj || each.neg; });
  const bool is_plain = !plan.needs.contains(Aid::kHarnessCall) && !needs_wrapper(op) &&
                        call.mode != CallMode::kSecondBackward &&
                        !(target == "flaggems" && has_lazy_bits) && build_objects();
  if (is_plain && is_library && !public_name.empty()) {
    function_ = public_name;
    if (target != "aten") loading_.push_back("import " + global());
  } else if (target == "aten" || (is_plain && target.starts_with("ops:"))) {
    function_ = dispatcher_expression(op);
  } else if (!is_plain || !import_plainly(target, variable)) {
    if (target.starts_with("lib:")) loading_.push_back("DEVICE = " + python_string(device));
    loading_.push_back(variable + " = " + kernel_expression(target, op, call, needs));
    function_ = variable;
    is_as_in_worker_ = true;
    objects_.clear();
    construction_.clear();
    omits_defaults_ = is_library;
  }
}

bool ShortCall::build_objects() {
  if (op_.binding.empty()) return true;
  const Json objects = parse_json(op_.binding).value("objects", Json::object());
  std::vector<std::string> statements;
  for (std::size_t i = 0; i < call_.arguments.size(); ++i) {
    const auto& [name, value] = call_.arguments[i];
    if (!value.is<std::string>() || !objects.contains(value.text())) continue;
    objects_[i] = is_python_name(name) ? name : fmt::format("object{}", i);
    try {
      std::ranges::move(object_statements(objects_[i], objects[value.text()], device_, needs_),
                        std::back_inserter(statements));
    } catch (const InputError&) {
      return false;
    }
  }
  construction_ = std::move(statements);
  return true;
}

bool ShortCall::import_plainly(const std::string& target, const std::string& variable) {
  const TargetName name = parse_target_name(target);
  const std::filesystem::path file = is_python_file(name.source) ? name.source : "";
  const std::string module = file.empty() ? name.source : file.stem().string();
  if (name.scheme != Scheme::kPython || !is_dotted_name(module) || !is_dotted_name(name.member) ||
      name.source.starts_with('~'))
    return false;
  if (!file.empty()) {
    needs_.add_import("sys");
    loading_.push_back(
        fmt::format("sys.path.insert(0, {})",
                    python_string(file.has_parent_path() ? file.parent_path().string() : ".")));
  }
  function_ = name.member;
  const std::string own = global();
  // A reference mostly has the name of its kernel, or of a builtin that the kernel's file hides.
  const bool is_renamed = variable != "kernel" && own != variable;
  loading_.push_back(
      fmt::format("from {} import {}{}", module, own, is_renamed ? " as " + variable : ""));
  if (is_renamed) function_.replace(0, own.size(), variable);
  return true;
}

void ShortCall::wrap_in(CallMode mode) { function_ = kernel_in_mode(function_, mode, needs_); }

bool ShortCall::is_listed(const char* key, const std::string& name) const {
  if (is_as_in_worker_ || op_.binding.empty()) return false;
  return std::ranges::count(parse_json(op_.binding).value(key, Json::array()), Json(name)) != 0;
}

std::string ShortCall::argument(std::size_t index, const Operands& operands) const {
  if (objects_.contains(index)) return objects_.at(index);
  const Parameter& parameter = op_.schema.parameters[index];
  const Value& value = call_.arguments.at(index).value;
  const std::string text = python_argument(value, parameter.type, operands, needs_);
  if (value.is<TensorRef>() && is_listed("host", parameter.name)) return text + ".cpu()";
  return value.is<Value::List>() && is_listed("tuple", parameter.name) ? "tuple(" + text + ")"
                                                                       : text;
}

std::string ShortCall::text(const Operands& operands) const {
  // PyTorch's own functions take all their destinations as one `out`.
  const bool is_public = function_.starts_with("torch.") && !function_.starts_with("torch.ops.");
  std::vector<std::string> positional;
  std::vector<std::string> keywords;
  std::vector<std::string> outs;
  std::size_t needed = 0;
  bool is_of_backward = false;
  for (std::size_t i = 0; i < op_.schema.parameters.size(); ++i) {
    const Parameter& parameter = op_.schema.parameters[i];
    const Value& value = call_.arguments.at(i).value;
    is_of_backward = is_of_backward || (parameter.name == kWrt && is_backward_name(op_.name()));
    if ((is_of_backward && !is_as_in_worker_ && !parameter.keyword_only) ||
        is_listed("hidden", parameter.name) ||
        (value.is_none() && is_listed("optional", parameter.name)))
      continue;
    const bool names_device = call_.tensors.empty() && parameter.name == "device";
    const bool is_omitted = omits_defaults_ && !names_device && parameter.default_value == value;
    const std::string text =
        names_device ? "torch.device(" + python_string(device_) + ")" : argument(i, operands);
    if (is_public && parameter.is_out()) {
      outs.push_back(text);
    } else if (!parameter.keyword_only) {
      positional.push_back(text);
      if (!is_omitted) needed = positional.size();
    } else if (!is_omitted) {
      keywords.push_back(is_python_name(parameter.name)
                             ? parameter.name + "=" + text
                             : fmt::format("**{{{}: {}}}", python_string(parameter.name), text));
    }
  }
  positional.resize(needed);
  if (!outs.empty())
    keywords.push_back("out=" + (outs.size() == 1 ? outs[0] : "(" + join(outs) + ")"));
  std::string callee = function_;
  if (callee.starts_with(kMethod) && !positional.empty()) {
    callee = positional[0] + "." + callee.substr(kMethod.size());
    positional.erase(positional.begin());
  }
  std::ranges::move(keywords, std::back_inserter(positional));
  return fmt::format("{}({})", callee, join(positional));
}

}  // namespace layoutfuzz
