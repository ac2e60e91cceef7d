#include "generators/spec/spec_fields.h"

#include <algorithm>

#include "generators/spec/expression_json.h"
#include "generators/spec/names.h"
#include "support/text.h"

namespace layoutfuzz {

Expression checked_expression(const Operator& op, const std::string& key, const Json& json) {
  return within(key, [&] {
    Expression expression = expression_from(json);
    check_names(op, expression);
    return expression;
  });
}

Expression optional_expression(const Operator& op, const Json& object, const std::string& key) {
  return object.contains(key) ? checked_expression(op, key, object[key]) : Expression();
}

void expect_tensor(const Operator& op, const std::string& key, const std::string& name) {
  std::vector<std::string> tensors;
  for (const Parameter& parameter : op.schema.parameters) {
    if (parameter.is_tensor()) tensors.push_back(parameter.name);
  }
  if (std::ranges::count(tensors, name) != 0) return;
  throw InputError(fmt::format("{}: '{}' is not a tensor argument{} (those are {})", key, name,
                               did_you_mean(name, tensors), join(tensors)));
}

}  // namespace layoutfuzz
