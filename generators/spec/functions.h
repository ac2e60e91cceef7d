// The functions of spec expressions. docs/specs.md lists them.
#pragma once

#include <map>
#include <string>

#include "generators/spec/evaluator.h"

namespace layoutfuzz {

// What a function is called with.
struct Invocation {
  Evaluator& evaluator;
  Value::List arguments;
  const Value* hint;

  ChoiceSource& choices() const { return evaluator.choices(); }
  const Value& operator[](std::size_t index) const { return arguments[index]; }
  std::int64_t integer_or(std::size_t index, std::int64_t fallback) const {
    return index < arguments.size() && !arguments[index].is_none() ? arguments[index].integer()
                                                                   : fallback;
  }
};

struct Function {
  std::size_t min_arguments;
  std::size_t max_arguments;
  Value (*call)(const Invocation&);
};

using FunctionTable = std::map<std::string, Function, std::less<>>;
// Those that draw, or follow a hint.
const FunctionTable& choice_functions();
// Those that only compute.
const FunctionTable& pure_functions();

Dims broadcast_shapes(const Value::List& shapes);

void check_call(const Expression& call);
bool is_choice(const Expression& call);
Value call_function(Evaluator& evaluator, const Expression& call, const Value* hint);

}  // namespace layoutfuzz
