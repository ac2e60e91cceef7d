#include "generators/spec/evaluator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "generators/case/case_json.h"
#include "generators/spec/arithmetic.h"
#include "generators/spec/functions.h"
#include "generators/spec/lengths.h"
#include "generators/spec/names.h"
#include "generators/spec/sequences.h"
#include "generators/spec/sizes.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using enum Expression::Kind;

constexpr const char* kSumSuffix = ".sum";
constexpr std::int64_t kMaxSteps = 1'000'000;

// How near a value comes to a hint; higher is nearer.
int likeness(const Value& value, const Value& hint) {
  if (value == hint) return 3;
  if (value.is<Value::List>() && hint.is<Value::List>())
    return value.list().size() == hint.list().size() ? 2 : 1;
  return value.is_real() && hint.is_real() ? 1 : 0;
}

}  // namespace

Evaluator::Evaluator(const Operator& op, ChoiceSource& choices, DrawLimits limits, Hints hints)
    : op_(op), choices_(choices), sizes_(choices, std::move(limits)), hints_(std::move(hints)) {
  if (hints_.empty()) return;
  for (const std::size_t index : op.draw_order) {
    const std::string& name = op.schema.parameters[index].name;
    if (const auto hint = hints_.find(name); hint != hints_.end())
      gather_hints(op.arguments[index].value, hint->second);
    if (const auto hint = hints_.find(name + kDTypeSuffix); hint != hints_.end()) {
      gather_hints(op.arguments[index].dtype, hint->second);
    }
    if (const auto hint = hints_.find(name + kValuesSuffix); hint != hints_.end())
      gather_lengths(op.arguments[index].values, hint->second);
  }
}

// From a tensor whose values are `L` or `offsets(L)`.
void Evaluator::gather_lengths(const Expression& values, const Value& hint) {
  const bool are_offsets = values.kind == kCall && values.name == "offsets";
  const Expression& list = are_offsets && values.operands.size() == 1 ? values.operands[0] : values;
  const auto variable = op_.variables.find(list.name);
  if (list.kind != kName || variable == op_.variables.end() || variable->second.name != "lengths" ||
      list.name.ends_with(kUnnamedLengthsSuffix))
    return;
  hints_.emplace(list.name, are_offsets ? Value(lengths_between(hint.dims())) : hint);
}

const Value* Evaluator::hint_for(std::string_view name) const {
  const auto hint = hints_.find(name);
  return hint == hints_.end() ? nullptr : &hint->second;
}

const Value* Evaluator::hint_of_sum(const std::string& list) const {
  return hint_for(list + kSumSuffix);
}

const Value* Evaluator::hint_of_sum() const {
  return defining_.empty() ? nullptr : hint_of_sum(defining_.back());
}

void Evaluator::set_hint_of_sum(const std::string& list, std::int64_t sum) {
  set_hint(list + kSumSuffix, sum);
}

// A variable may first be needed where no hint reaches it, as in [H * D], so note beforehand every
// place where it stands alone.
void Evaluator::gather_hints(const Expression& expression, const Value& hint) {
  if (expression.kind == kName && !hint.is_none()) hints_.emplace(expression.name, hint);
  if (expression.kind == kCall && expression.name == "sum" && expression.operands.size() == 1)
    hints_.emplace(expression.operands[0].name + kSumSuffix, hint);
  if (expression.kind != kList || !hint.is<Value::List>()) return;
  const auto& items = expression.operands;
  const Value::List& hinted = hint.list();
  const auto is_splat = [](const Expression& item) { return item.kind == kSplat; };
  if (std::ranges::none_of(items, is_splat) && items.size() != hinted.size()) return;
  const std::size_t count = std::min(items.size(), hinted.size());
  for (std::size_t i = 0; i < count && !is_splat(items[i]); ++i) gather_hints(items[i], hinted[i]);
  for (std::size_t i = 1; i <= count && !is_splat(items[items.size() - i]); ++i) {
    gather_hints(items[items.size() - i], hinted[hinted.size() - i]);
  }
}

const Value* Evaluator::bound(std::string_view name) const {
  for (auto variable = loop_variables_.rbegin(); variable != loop_variables_.rend(); ++variable) {
    if (variable->name == name) return &variable->value;
  }
  const auto binding = std::ranges::find(bindings_, name, &Binding::name);
  return binding == bindings_.end() ? nullptr : &binding->value;
}

// Whether no hint could change the expression's value.
bool Evaluator::is_determined(const Expression& expression) const {
  if (expression.kind == kName)
    return bound(expression.name) != nullptr || op_.schema.find(expression.name) != nullptr;
  if (expression.kind == kCall && is_choice(expression)) return false;
  return std::ranges::all_of(expression.operands,
                             [&](const Expression& operand) { return is_determined(operand); });
}

Value Evaluator::lookup(std::string_view name, const Value* hint) {
  if (const Value* value = bound(name)) return *value;
  if (std::ranges::count(defining_, name) != 0)
    throw InputError(fmt::format("'{}' is defined in terms of itself", name));
  const auto own = hints_.find(name);
  const bool is_argument = op_.schema.find(name) != nullptr || dtype_owner(op_, name) != nullptr;
  if (own != hints_.end() && (hint == nullptr || is_argument)) hint = &own->second;
  defining_.emplace_back(name);
  Value value = define(name, hint);
  defining_.pop_back();
  return bindings_.emplace_back(Binding{std::string(name), std::move(value)}).value;
}

Value Evaluator::define(std::string_view name, const Value* hint) {
  const auto spec_of = [&](const Parameter* parameter) -> const ArgumentSpec& {
    return op_.arguments[parameter - op_.schema.parameters.data()];
  };
  if (const Parameter* parameter = op_.schema.find(name)) {
    const std::int64_t outer_budget = sizes_.tensor_budget();
    sizes_.set_tensor_budget(limits().elements);
    Value value = evaluate(spec_of(parameter).value, hint);
    sizes_.set_tensor_budget(outer_budget);
    return value;
  }
  if (const Parameter* tensor = dtype_owner(op_, name))
    return evaluate(spec_of(tensor).dtype, hint);
  if (const auto variable = op_.variables.find(name); variable != op_.variables.end())
    return evaluate(variable->second, hint);
  if (name == "T") return choose_dtype(choices_, limits().dtypes, hint);
  if (name == "in_place") return op_.in_place;
  if (name == "out_form") return !op_.functional.empty();
  if (const auto dtype = is_implicit_size(name) ? std::nullopt : find_dtype(name))
    return name_of(*dtype);
  return sizes_.size(0, INT64_MAX, 1, hint);
}

Value Evaluator::evaluate(const Expression& expression, const Value* hint) {
  if (++steps_ > kMaxSteps) throw InputError("the spec takes too many steps to evaluate");
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.kind) {
    case kLiteral:
      return expression.literal;
    case kName:
      return lookup(expression.name, hint);
    case kList:
      return list(expression, hint);
    case kCall:
      return call_function(*this, expression, hint);
    case kBinary:
      return binary(expression, hint);
    case kConditional:
      return evaluate(operands[evaluate(operands[0]).truthy() ? 1 : 2], hint);
    case kComprehension:
      return comprehension(expression, hint);
    case kIndex: {
      const Value items = evaluate(operands[0]);
      return item_at(items, evaluate(operands[1]).integer());
    }
    case kSlice: {
      const Value items = evaluate(operands[0]);
      const Value first = evaluate(operands[1]);
      return slice(items, first, evaluate(operands[2]));
    }
    case kSplat:
      break;
  }
  // `*S` makes S a shape of any rank.
  const Expression& inner = operands[0];
  const bool is_new_shape = inner.kind == kName && is_implicit_size(inner.name) &&
                            !is_determined(inner) && !op_.variables.contains(inner.name);
  if (!is_new_shape) return evaluate(inner, hint);
  return bindings_.emplace_back(Binding{inner.name, sizes_.shape(0, kDefaultMaxRank, 0, hint)})
      .value;
}

Value Evaluator::list(const Expression& expression, const Value* hint) {
  const Value::List none;
  const Value::List& hinted = hint != nullptr && hint->is<Value::List>() ? hint->list() : none;
  const std::int64_t outer_budget = sizes_.tensor_budget();
  Value::List items;
  for (auto operand = expression.operands.begin(); operand != expression.operands.end();
       ++operand) {
    std::int64_t budget = sizes_.tensor_budget();
    const auto first = std::ssize(items);
    if (operand->kind == kSplat) {
      const auto later = std::count_if(operand + 1, expression.operands.end(),
                                       [](const Expression& item) { return item.kind != kSplat; });
      const auto begin = std::min(first, std::ssize(hinted));
      const Value part = Value::List(hinted.begin() + begin,
                                     hinted.begin() + std::max(begin, std::ssize(hinted) - later));
      const Value spliced = evaluate(*operand, hint != nullptr ? &part : nullptr);
      items.insert(items.end(), spliced.list().begin(), spliced.list().end());
    } else {
      items.push_back(evaluate(*operand, first < std::ssize(hinted) ? &hinted[first] : nullptr));
    }
    for (auto item = items.begin() + first; item != items.end(); ++item) {
      if (item->is<std::int64_t>() && item->integer() > 1) budget /= item->integer();
    }
    sizes_.set_tensor_budget(budget);
  }
  sizes_.set_tensor_budget(outer_budget);
  return items;
}

Value Evaluator::comprehension(const Expression& expression, const Value* hint) {
  const bool has_hint = hint != nullptr && hint->is<Value::List>();
  Dims positions(has_hint ? hint->list().size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  const Value hinted_range = positions;
  const Value sequence = evaluate(expression.operands[1], has_hint ? &hinted_range : nullptr);
  const std::int64_t budget = sizes_.tensor_budget();
  Value::List items;
  for (const Value& item : sequence.list()) {
    loop_variables_.push_back({expression.name, item});
    items.push_back(evaluate(expression.operands[0], items.size() < positions.size()
                                                         ? &hint->list()[items.size()]
                                                         : nullptr));
    loop_variables_.pop_back();
    if (!items.back().is<std::int64_t>()) sizes_.set_tensor_budget(budget);
  }
  sizes_.set_tensor_budget(budget);
  return items;
}

Value Evaluator::binary(const Expression& expression, const Value* hint) {
  const std::string& symbol = expression.name;
  if (symbol == "and" || symbol == "or") {
    const Value left = evaluate(expression.operands[0]);
    return left.truthy() == (symbol == "or") ? left : evaluate(expression.operands[1], hint);
  }
  // The hint passes to whichever operand is still free, once the other is known.
  const bool free_left =
      !is_determined(expression.operands[0]) && is_determined(expression.operands[1]);
  const Value known = evaluate(expression.operands[free_left ? 1 : 0]);
  const Value part = hint != nullptr ? solve(symbol, *hint, known, free_left) : Value();
  const Value other =
      evaluate(expression.operands[free_left ? 0 : 1], part.is_none() ? nullptr : &part);
  return free_left ? apply_operator(symbol, other, known) : apply_operator(symbol, known, other);
}

Value Evaluator::choose(const std::vector<Expression>& alternatives, const Value* hint) {
  if (hint == nullptr) return evaluate(choices_.pick(alternatives));
  const std::size_t bound_before = bindings_.size();
  const Expression* best = &alternatives.front();
  int best_likeness = -1;
  for (const Expression& alternative : alternatives) {
    const int score = likeness(evaluate(alternative, hint), *hint);
    bindings_.resize(bound_before);
    if (score > best_likeness) std::tie(best, best_likeness) = std::pair(&alternative, score);
  }
  return evaluate(*best, hint);
}

void Evaluator::note_dim_argument() {
  if (!defining_.empty() && std::ranges::count(dim_arguments_, defining_.back()) == 0) {
    dim_arguments_.push_back(defining_.back());
  }
}

Value evaluate_about(const Operator& op, const Call& call, const Expression& expression) {
  if (expression.kind == Expression::Kind::kLiteral) return expression.literal;
  ChoiceSource simplest = ChoiceSource::simplest();
  const Hints hints = hints_of(op, call);
  Evaluator evaluator(op, simplest, {.elements = kMaxCaseElements, .dtypes = op.dtypes}, hints);
  for (const Argument& argument : call.arguments)
    evaluator.bind(argument.name, hints.at(argument.name));
  return evaluator.evaluate(expression);
}

}  // namespace layoutfuzz
