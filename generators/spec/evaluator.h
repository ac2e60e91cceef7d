// Evaluates an operator's spec, to draw arguments and to repair edited ones.
//
// Evaluation carries a hint: the value that an existing call has in that place. A free choice takes
// its hint, or the nearest legal value, and everything that depends on it follows. So one spec
// draws cases, keeps linked sizes linked while shrinking, and reads cases written by hand.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "generators/case/call.h"
#include "generators/case/choice_source.h"
#include "generators/spec/hints.h"
#include "generators/spec/operator.h"
#include "generators/spec/size_chooser.h"

namespace layoutfuzz {

class Evaluator {
 public:
  Evaluator(const Operator& op, ChoiceSource& choices, DrawLimits limits, Hints hints = {});

  // An argument, variable or dtype. Each is evaluated once, when first needed.
  Value lookup(std::string_view name, const Value* hint = nullptr);
  Value evaluate(const Expression& expression, const Value* hint = nullptr);

  // Fixes a name's value, whatever the spec says.
  void bind(const std::string& name, const Value& value) { bindings_.push_back({name, value}); }

  // The hint of a variable or of "<name>.values", or null; and the same of a list's sum.
  const Value* hint_for(std::string_view name) const;
  const Value* hint_of_sum(const std::string& list) const;
  // These replace what the call said, and must come before the variable's first use.
  void set_hint(const std::string& name, Value hint) { hints_[name] = std::move(hint); }
  void set_hint_of_sum(const std::string& list, std::int64_t sum);

  // For the functions of the language.
  const Operator& op() const { return op_; }
  ChoiceSource& choices() { return choices_; }
  const DrawLimits& limits() const { return sizes_.limits(); }
  SizeChooser& sizes() { return sizes_; }
  // What a shape says of the sum of the variable that is being evaluated, or null.
  const Value* hint_of_sum() const;
  // The alternative that matches the hint, else the nearest; without a hint, any.
  Value choose(const std::vector<Expression>& alternatives, const Value* hint);
  // Notes that the argument being evaluated names dims, which move when a dim is dropped.
  void note_dim_argument();
  const std::vector<std::string>& dim_arguments() const { return dim_arguments_; }

 private:
  struct Binding {
    std::string name;
    Value value;
  };

  const Value* bound(std::string_view name) const;
  bool is_determined(const Expression& expression) const;
  void gather_hints(const Expression& expression, const Value& hint);
  void gather_lengths(const Expression& values, const Value& hint);

  Value define(std::string_view name, const Value* hint);
  Value list(const Expression& expression, const Value* hint);
  Value comprehension(const Expression& expression, const Value* hint);
  Value binary(const Expression& expression, const Value* hint);

  const Operator& op_;
  ChoiceSource& choices_;
  SizeChooser sizes_;
  Hints hints_;
  std::deque<Binding> bindings_;
  std::vector<Binding> loop_variables_;
  std::vector<std::string> defining_;
  std::vector<std::string> dim_arguments_;
  std::int64_t steps_ = 0;
};

// Evaluates an expression about an existing call, such as one of a ResultSpec.
Value evaluate_about(const Operator& op, const Call& call, const Expression& expression);

}  // namespace layoutfuzz
