// Evaluates an operator's spec, to draw arguments and to repair edited ones.
//
// Evaluation carries a *wish*: the value that an existing call has in that place. A free choice
// grants its wish, or the nearest legal value; everything that depends on it follows. So one spec
// draws cases, keeps linked sizes linked while shrinking, and reads cases written by hand.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "generators/case/call.h"
#include "generators/case/choice_source.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

// By argument name; a tensor stands for its shape, and "<name>.dtype" for its dtype.
using Wishes = std::map<std::string, Value, std::less<>>;
Wishes wishes_of(const Call& call);

struct DrawLimits {
  std::int64_t elements = 64;  // What one tensor should stay within.
  bool allow_empty = false;
  bool prefer_long = false;  // Spend the elements on one dim.
  bool balanced = false;     // Spend them on two, so that a tiled kernel has many tiles both ways.
  std::vector<DType> dtypes;
};

class Evaluator {
 public:
  Evaluator(const Operator& op, ChoiceSource& choices, DrawLimits limits, Wishes wishes = {});

  // An argument, variable or dtype. Each is evaluated once, when first needed.
  Value lookup(std::string_view name, const Value* wish = nullptr);
  Value evaluate(const Expression& expression, const Value* wish = nullptr);

  // Fixes a name's value, whatever the spec says.
  void bind(const std::string& name, const Value& value) { bindings_.push_back({name, value}); }

  // For the functions of the language.
  const Operator& op() const { return op_; }
  ChoiceSource& choices() { return choices_; }
  const DrawLimits& limits() const { return limits_; }
  std::int64_t size(std::int64_t low, std::int64_t high, std::int64_t multiple, const Value* wish);
  Value shape(std::int64_t low_rank, std::int64_t high_rank, std::int64_t low_size,
              const Value* wish);
  // The alternative that grants the wish, else the nearest; without a wish, any.
  Value choose(const std::vector<Expression>& alternatives, const Value* wish);
  // Notes that the argument being evaluated names dims, which move when a dim is dropped.
  void note_dim_argument();
  const std::vector<std::string>& dim_arguments() const { return dim_arguments_; }

 private:
  struct Binding {
    std::string name;
    Value value;
  };

  const Value* bound(std::string_view name) const;
  bool is_settled(const Expression& expression) const;
  void gather_wishes(const Expression& expression, const Value& wish);
  Value define(std::string_view name, const Value* wish);
  Value list(const Expression& expression, const Value* wish);
  Value comprehension(const Expression& expression, const Value* wish);
  Value binary(const Expression& expression, const Value* wish);

  const Operator& op_;
  ChoiceSource& choices_;
  DrawLimits limits_;
  Wishes wishes_;
  std::deque<Binding> bindings_;
  std::vector<Binding> loop_variables_;
  std::vector<std::string> defining_;
  std::vector<std::string> dim_arguments_;
  std::int64_t tensor_room_;  // Elements left for the shape being built.
  std::int64_t total_room_;   // The same over all free sizes: it bounds results and work.
  std::int64_t last_size_ = 0;
  std::int64_t steps_ = 0;
};

// Throws an InputError for an unknown name or function, or a wrong number of arguments.
void check_names(const Operator& op, const Expression& expression);

}  // namespace layoutfuzz
