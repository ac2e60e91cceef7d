#include "generators/spec/names.h"

#include <algorithm>

#include "generators/spec/functions.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using enum Expression::Kind;

void check_names(const Operator& op, const Expression& expression,
                 std::vector<std::string>& loop_variables) {
  const std::string& name = expression.name;
  if (expression.kind == kCall) check_call(expression);
  if (expression.kind == kName && op.schema.find(name) == nullptr &&
      dtype_owner(op, name) == nullptr && !op.variables.contains(name) && !is_implicit_size(name) &&
      name != "in_place" && name != "out_form" && !find_dtype(name) &&
      std::ranges::count(loop_variables, name) == 0) {
    std::vector<std::string> known;
    for (const Parameter& parameter : op.schema.parameters) known.push_back(parameter.name);
    for (const auto& variable : op.variables) known.push_back(variable.first);
    throw InputError(
        fmt::format("unknown name '{}'{} (sizes start with a capital; strings go in 'quotes')",
                    name, did_you_mean(name, known)));
  }
  if (expression.kind == kComprehension) loop_variables.push_back(name);
  for (const Expression& operand : expression.operands) check_names(op, operand, loop_variables);
  if (expression.kind == kComprehension) loop_variables.pop_back();
}

}  // namespace

const Parameter* dtype_owner(const Operator& op, std::string_view name) {
  return name.ends_with(kDTypeSuffix)
             ? op.schema.find(name.substr(0, name.size() - std::string_view(kDTypeSuffix).size()))
             : nullptr;
}

bool is_implicit_size(std::string_view name) {
  return name[0] >= 'A' && name[0] <= 'Z' && name.find('.') == std::string_view::npos;
}

void check_names(const Operator& op, const Expression& expression) {
  std::vector<std::string> loop_variables;
  check_names(op, expression, loop_variables);
}

}  // namespace layoutfuzz
