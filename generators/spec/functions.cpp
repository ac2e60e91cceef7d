#include "generators/spec/functions.h"

#include <algorithm>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

// These evaluate only the argument that they choose.
bool is_lazy(const Expression& call) { return call.name == "one_of" || call.name == "maybe"; }

const Function& function_of(const Expression& call) {
  for (const FunctionTable* table : {&choice_functions(), &pure_functions()}) {
    if (const auto found = table->find(call.name); found != table->end()) return found->second;
  }
  std::vector<std::string> known{"one_of", "maybe"};
  for (const FunctionTable* table : {&choice_functions(), &pure_functions()}) {
    for (const auto& entry : *table) known.push_back(entry.first);
  }
  throw InputError(
      fmt::format("unknown function '{}'{}", call.name, did_you_mean(call.name, known)));
}

void check_count(const Expression& call, const Function& function, std::size_t count) {
  if (count < function.min_arguments || count > function.max_arguments) {
    throw InputError(fmt::format("{}() takes {} to {} arguments, not {}", call.name,
                                 function.min_arguments, function.max_arguments, count));
  }
}

}  // namespace

void check_call(const Expression& call) {
  const bool splats =
      std::ranges::count(call.operands, Expression::Kind::kSplat, &Expression::kind) != 0;
  const Function function = is_lazy(call) ? Function{1, 64, nullptr} : function_of(call);
  if (!splats) check_count(call, function, call.operands.size());
}

bool is_choice(const Expression& call) {
  return is_lazy(call) || choice_functions().contains(call.name);
}

Value call_function(Evaluator& evaluator, const Expression& call, const Value* hint) {
  if (call.name == "maybe" &&
      (hint != nullptr ? hint->is_none() : !evaluator.choices().percent(70)))
    return {};
  if (is_lazy(call)) return evaluator.choose(call.operands, hint);
  // range(n) and lengths(n, ...) are as long as the list of the hint.
  const bool counts =
      ((call.name == "range" && call.operands.size() == 1) || call.name == "lengths") &&
      hint != nullptr && hint->is<Value::List>();
  const Value length = counts ? Value(std::ssize(hint->list())) : Value();
  Invocation invocation{evaluator, {}, hint};
  for (const Expression& operand : call.operands) {
    Value value =
        evaluator.evaluate(operand, counts && invocation.arguments.empty() ? &length : nullptr);
    if (operand.kind == Expression::Kind::kSplat) {
      invocation.arguments.insert(invocation.arguments.end(), value.list().begin(),
                                  value.list().end());
    } else {
      invocation.arguments.push_back(std::move(value));
    }
  }
  const Function& function = function_of(call);
  check_count(call, function, invocation.arguments.size());
  return function.call(invocation);
}

}  // namespace layoutfuzz
