#include "generators/trigger/choice_trigger.h"

#include <algorithm>

#include "generators/draw/spec_source.h"
#include "generators/spec/arithmetic.h"
#include "generators/trigger/properties.h"

namespace layoutfuzz {
namespace {

// Each may cost a compilation.
constexpr std::size_t kMostChoices = 8;

// In the spec's order, so that the trigger is the same whichever of them was met first.
std::vector<Value> listed_values(const Operator& op, std::size_t argument) {
  std::vector<Value> values;
  const auto add = [&](const Value& value) {
    if (!value.is<Value::List>() && std::ranges::count(values, value) == 0) values.push_back(value);
  };
  std::vector<std::string> visited;
  const std::function<void(const Operator&, const Expression&)> gather =
      [&](const Operator& form, const Expression& expression) {
        using Node = Expression::Kind;
        const std::string& name = expression.name;
        const std::vector<Expression>& operands = expression.operands;
        const auto is_literal = [](const Expression& each) { return each.kind == Node::kLiteral; };
        if (is_literal(expression)) {
          add(expression.literal);
        } else if (expression.kind == Node::kBinary && name == "-" &&
                   std::ranges::all_of(operands, is_literal)) {
          add(apply_operator(name, operands[0].literal, operands[1].literal));
        } else if (expression.kind == Node::kConditional) {
          for (const std::size_t branch : {1, 2}) gather(form, operands[branch]);
        } else if (expression.kind == Node::kName && form.variables.contains(name)) {
          if (std::ranges::count(visited, name) != 0) return;
          visited.push_back(name);
          gather(form, form.variables.at(name));
        } else if (expression.kind == Node::kName && find_dtype(name)) {
          add(name);
        } else if (expression.kind == Node::kCall && name == "bool") {
          for (const bool flag : {false, true}) add(flag);
        } else if (expression.kind == Node::kCall && name == "int" && operands.size() == 2 &&
                   operands[0].literal == Value(0) && operands[1].literal == Value(1)) {
          for (const int flag : {0, 1}) add(flag);
        } else if (expression.kind == Node::kCall && (name == "one_of" || name == "maybe")) {
          if (name == "maybe") add({});
          for (const Expression& operand : operands) gather(form, operand);
        }
      };
  for (const Operator& form : forms_of(op)) {
    visited.clear();
    gather(form, form.arguments[argument].value);
  }
  return values;
}

// Another form of a recorded call may differ in more than this argument.
bool has_same_flags(const Call& a, const Call& b, std::size_t but) {
  for (std::size_t i = 0; i < a.arguments.size(); ++i) {
    const Value& value = a.arguments[i].value;
    if (i != but && (value.is<bool>() || value.is<std::string>()) && value != b.arguments[i].value)
      return false;
  }
  return true;
}

class ChoiceTrial {
 public:
  ChoiceTrial(const Editor& editor, const Case& minimal, const EnlargedCases& enlarged,
              std::size_t argument)
      : editor_(editor), minimal_(minimal), enlarged_(enlarged), argument_(argument) {}

  // Nothing when the spec does not allow the value here. An empty list asks for any but None.
  std::optional<bool> fails_with(const Value& value) const {
    const std::optional<Case> plain = with(minimal_, value);
    if (!plain) return std::nullopt;
    // At the minimal size, another value can hide a fault merely by leaving too few elements.
    return editor_.failing_form(plain, enlarged_.keeps_values) ||
           editor_.failing_form(with(enlarged_.widened, value), enlarged_.keeps_values) ||
           (enlarged_.random && editor_.failing_form(with(*enlarged_.random, value), true));
  }

 private:
  std::optional<Case> with(const Case& original, const Value& value) const {
    std::optional<Case> edited = editor_.apply(original, set_argument(argument_, value));
    if (!edited || !has_same_flags(original.call, edited->call, argument_)) return std::nullopt;
    const Value& now = edited->call.arguments[argument_].value;
    return (value.is<Value::List>() ? !now.is_none() : now == value) ? edited : std::nullopt;
  }

  const Editor& editor_;
  const Case& minimal_;
  const EnlargedCases& enlarged_;
  std::size_t argument_;
};

Condition condition_on(const std::string& name, const std::vector<Value>& failing) {
  Condition condition{ConditionSubject::argument(name), Property::kOneOf};
  if (failing.size() == 1 && failing[0].is<bool>()) {
    condition.property = failing[0].truthy() ? Property::kTrue : Property::kFalse;
  } else if (failing.size() == 1 && failing[0].is<std::int64_t>()) {
    condition.property = Property::kEquals;
    condition.number = failing[0].integer();
  } else {
    for (const Value& value : failing) condition.literals.push_back(literal_of(value));
  }
  return condition;
}

}  // namespace

std::optional<Condition> find_choice_condition(const Editor& editor, const Case& minimal,
                                               const EnlargedCases& enlarged,
                                               std::size_t argument) {
  const Argument& own = minimal.call.arguments[argument];
  const std::vector<Value> listed = listed_values(editor.op(), argument);
  const bool is_listed = std::ranges::count(listed, own.value) != 0;
  const ChoiceTrial trial(editor, minimal, enlarged, argument);
  const Condition given{ConditionSubject::argument(own.name), Property::kGiven};
  if (!is_listed) {
    const bool is_optional = std::ranges::count(listed, Value()) != 0;
    return is_optional && trial.fails_with({}) == false ? std::optional(given) : std::nullopt;
  }
  if (own.value.is_none() && listed.size() == 1) {
    if (trial.fails_with(Value::List()) != false) return std::nullopt;
    return condition_on(own.name, listed);
  }
  if (listed.size() > kMostChoices) return std::nullopt;
  std::vector<Value> failing;
  std::vector<Value> passing;
  for (const Value& value : listed) {
    const std::optional<bool> fails = value == own.value ? true : trial.fails_with(value);
    if (fails) (*fails ? failing : passing).push_back(value);
  }
  if (passing.empty()) return std::nullopt;
  return passing == std::vector<Value>(1) ? given : condition_on(own.name, failing);
}

}  // namespace layoutfuzz
