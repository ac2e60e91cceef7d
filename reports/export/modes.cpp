#include "reports/export/modes.h"

#include "reports/export/literals.h"
#include "support/escape.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string scaled_value(const Value& value, const Scale& scale) {
  if (const auto* tensor = value.get_if<TensorRef>()) {
    const auto& [layout, integers] = scale.tensors[tensor->index];
    return fmt::format("({}, {}, [{}])", format_dims(layout.sizes), format_dims(layout.strides),
                       join(integers));
  }
  if (!value.is<Value::List>()) return "None";
  std::vector<std::string> items;
  for (const Value& item : value.list()) items.push_back(scaled_value(item, scale));
  return "[" + join(items) + "]";
}

// By position or keyword, what changes: see python/layoutfuzz/_standalone/past_int32.py.
std::string scale_literal(const Operator& op, const Call& call, const Scale& scale,
                          Dependencies& needs) {
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Parameter& parameter = op.schema.parameters[i];
    const auto changed = std::ranges::find(scale.arguments, parameter.name, &Argument::name);
    const bool has_tensors = std::ranges::count(call.tensors, i, &Tensor::argument) != 0;
    if (!has_tensors && changed == scale.arguments.end()) continue;
    entries.push_back(fmt::format(
        "{}: {}", parameter.keyword_only ? python_string(parameter.name) : std::to_string(i),
        has_tensors ? scaled_value(call.arguments[i].value, scale)
                    : python_value(changed->value, needs, parameter.type)));
  }
  return "{" + join(entries) + "}";
}

}  // namespace

std::string kernel_in_mode(const std::string& kernel, CallMode mode, Dependencies& needs) {
  const auto wrapped = [&](const std::string& wrapper) { return wrapper + "(" + kernel + ")"; };
  switch (mode) {
    case CallMode::kSecondBackward:
      return kernel + ".twice";
    case CallMode::kAutotuneTrials:
      return wrapped(needs.use("after_trial_run"));
    case CallMode::kLateInputs:
      return wrapped(needs.use("with_late_inputs"));
    case CallMode::kCudaGraph:
      return wrapped(needs.use("from_graph"));
    case CallMode::kEarlyRead:
      return wrapped(needs.use("with_early_read"));
    case CallMode::kFakeKernel:
      return wrapped(needs.use("beside_fake_kernels"));
    case CallMode::kPlain:
    case CallMode::kPastInt32:
      break;
  }
  return kernel;
}

std::vector<std::string> enlargement_statements(const Operator& op, const Call& call,
                                                Dependencies& needs) {
  const Enlargement& enlargement = *call.enlargement;
  return {"# For each tensor: its sizes, its strides, and any other values for its far end.",
          "rehearsal = " + scale_literal(op, call, enlargement.rehearsal, needs),
          "full = " + scale_literal(op, call, enlargement.full, needs),
          fmt::format("{}(kernel, args, kwargs, rehearsal, full{})", needs.use("past_int32"),
                      enlargement.allows_wide_counts ? ", wide_counts=True" : "")};
}

}  // namespace layoutfuzz
