#include "generators/spec/evaluator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "generators/spec/arithmetic.h"
#include "generators/spec/functions.h"
#include "generators/spec/sizes.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

using enum Expression::Kind;

constexpr std::string_view kDTypeSuffix = ".dtype";
constexpr std::int64_t kMaxSteps = 1'000'000;

const Parameter* dtype_owner(const Operator& op, std::string_view name) {
  return name.ends_with(kDTypeSuffix)
             ? op.schema.find(name.substr(0, name.size() - kDTypeSuffix.size()))
             : nullptr;
}

bool is_implicit_size(std::string_view name) {
  return name[0] >= 'A' && name[0] <= 'Z' && name.find('.') == std::string_view::npos;
}

Value shapes_of(const Call& call, const Value& value) {
  if (const auto* tensor = value.get_if<TensorRef>())
    return call.tensors[tensor->index].layout.sizes;
  if (!value.is<Value::List>()) return value;
  Value::List items;
  for (const Value& item : value.list()) items.push_back(shapes_of(call, item));
  return items;
}

// How near a value comes to a wish; higher is nearer.
int likeness(const Value& value, const Value& wish) {
  if (value == wish) return 3;
  if (value.is<Value::List>() && wish.is<Value::List>())
    return value.list().size() == wish.list().size() ? 2 : 1;
  return value.is_real() && wish.is_real() ? 1 : 0;
}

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

void check_names(const Operator& op, const Expression& expression) {
  std::vector<std::string> loop_variables;
  check_names(op, expression, loop_variables);
}

Wishes wishes_of(const Call& call) {
  Wishes wishes;
  for (const Argument& argument : call.arguments)
    wishes[argument.name] = shapes_of(call, argument.value);
  for (const Tensor& tensor : call.tensors) {
    wishes.emplace(call.name_of(tensor) + std::string(kDTypeSuffix), name_of(tensor.dtype));
  }
  return wishes;
}

Evaluator::Evaluator(const Operator& op, ChoiceSource& choices, DrawLimits limits, Wishes wishes)
    : op_(op),
      choices_(choices),
      limits_(std::move(limits)),
      wishes_(std::move(wishes)),
      tensor_room_(limits_.elements),
      total_room_(limits_.elements * (limits_.balanced && limits_.elements < 1 << 16 ? 64 : 16)) {
  if (wishes_.empty()) return;
  for (const std::size_t index : op.draw_order) {
    const std::string& name = op.schema.parameters[index].name;
    if (const auto wish = wishes_.find(name); wish != wishes_.end())
      gather_wishes(op.arguments[index].value, wish->second);
    if (const auto wish = wishes_.find(name + std::string(kDTypeSuffix)); wish != wishes_.end()) {
      gather_wishes(op.arguments[index].dtype, wish->second);
    }
  }
}

// A variable may first be needed where no wish reaches it, as in [H * D], so note beforehand every
// place where it stands alone.
void Evaluator::gather_wishes(const Expression& expression, const Value& wish) {
  if (expression.kind == kName && !wish.is_none()) wishes_.emplace(expression.name, wish);
  if (expression.kind != kList || !wish.is<Value::List>()) return;
  const auto& items = expression.operands;
  const Value::List& wished = wish.list();
  const auto is_splat = [](const Expression& item) { return item.kind == kSplat; };
  if (std::ranges::none_of(items, is_splat) && items.size() != wished.size()) return;
  const std::size_t count = std::min(items.size(), wished.size());
  for (std::size_t i = 0; i < count && !is_splat(items[i]); ++i) gather_wishes(items[i], wished[i]);
  for (std::size_t i = 1; i <= count && !is_splat(items[items.size() - i]); ++i) {
    gather_wishes(items[items.size() - i], wished[wished.size() - i]);
  }
}

const Value* Evaluator::bound(std::string_view name) const {
  for (auto variable = loop_variables_.rbegin(); variable != loop_variables_.rend(); ++variable) {
    if (variable->name == name) return &variable->value;
  }
  const auto binding = std::ranges::find(bindings_, name, &Binding::name);
  return binding == bindings_.end() ? nullptr : &binding->value;
}

// Whether no wish could change the expression's value.
bool Evaluator::is_settled(const Expression& expression) const {
  if (expression.kind == kName)
    return bound(expression.name) != nullptr || op_.schema.find(expression.name) != nullptr;
  if (expression.kind == kCall && is_choice(expression)) return false;
  return std::ranges::all_of(expression.operands,
                             [&](const Expression& operand) { return is_settled(operand); });
}

Value Evaluator::lookup(std::string_view name, const Value* wish) {
  if (const Value* value = bound(name)) return *value;
  if (std::ranges::count(defining_, name) != 0)
    throw InputError(fmt::format("'{}' is defined in terms of itself", name));
  const auto own = wishes_.find(name);
  const bool is_argument = op_.schema.find(name) != nullptr || dtype_owner(op_, name) != nullptr;
  if (own != wishes_.end() && (wish == nullptr || is_argument)) wish = &own->second;
  defining_.emplace_back(name);
  Value value = define(name, wish);
  defining_.pop_back();
  return bindings_.emplace_back(Binding{std::string(name), std::move(value)}).value;
}

Value Evaluator::define(std::string_view name, const Value* wish) {
  const auto spec_of = [&](const Parameter* parameter) -> const ArgumentSpec& {
    return op_.arguments[parameter - op_.schema.parameters.data()];
  };
  if (const Parameter* parameter = op_.schema.find(name)) {
    const std::int64_t outer_room = std::exchange(tensor_room_, limits_.elements);
    Value value = evaluate(spec_of(parameter).value, wish);
    tensor_room_ = outer_room;
    return value;
  }
  if (const Parameter* tensor = dtype_owner(op_, name))
    return evaluate(spec_of(tensor).dtype, wish);
  if (const auto variable = op_.variables.find(name); variable != op_.variables.end())
    return evaluate(variable->second, wish);
  if (name == "T") return choose_dtype(choices_, limits_.dtypes, wish);
  if (name == "in_place") return op_.in_place;
  if (name == "out_form") return !op_.functional.empty();
  if (const auto dtype = is_implicit_size(name) ? std::nullopt : find_dtype(name))
    return name_of(*dtype);
  return size(0, INT64_MAX, 1, wish);
}

Value Evaluator::evaluate(const Expression& expression, const Value* wish) {
  if (++steps_ > kMaxSteps) throw InputError("the spec takes too many steps to evaluate");
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.kind) {
    case kLiteral:
      return expression.literal;
    case kName:
      return lookup(expression.name, wish);
    case kList:
      return list(expression, wish);
    case kCall:
      return call_function(*this, expression, wish);
    case kBinary:
      return binary(expression, wish);
    case kConditional:
      return evaluate(operands[evaluate(operands[0]).truthy() ? 1 : 2], wish);
    case kComprehension:
      return comprehension(expression, wish);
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
                            !is_settled(inner) && !op_.variables.contains(inner.name);
  if (!is_new_shape) return evaluate(inner, wish);
  return bindings_.emplace_back(Binding{inner.name, shape(0, kDefaultMaxRank, 0, wish)}).value;
}

Value Evaluator::list(const Expression& expression, const Value* wish) {
  const Value::List none;
  const Value::List& wished = wish != nullptr && wish->is<Value::List>() ? wish->list() : none;
  const std::int64_t outer_room = tensor_room_;
  Value::List items;
  for (auto operand = expression.operands.begin(); operand != expression.operands.end();
       ++operand) {
    const std::int64_t room = tensor_room_;
    const auto first = std::ssize(items);
    if (operand->kind == kSplat) {
      const auto later = std::count_if(operand + 1, expression.operands.end(),
                                       [](const Expression& item) { return item.kind != kSplat; });
      const auto begin = std::min(first, std::ssize(wished));
      const Value part = Value::List(wished.begin() + begin,
                                     wished.begin() + std::max(begin, std::ssize(wished) - later));
      const Value spliced = evaluate(*operand, wish != nullptr ? &part : nullptr);
      items.insert(items.end(), spliced.list().begin(), spliced.list().end());
    } else {
      items.push_back(evaluate(*operand, first < std::ssize(wished) ? &wished[first] : nullptr));
    }
    tensor_room_ = room;
    for (auto item = items.begin() + first; item != items.end(); ++item) {
      if (item->is<std::int64_t>() && item->integer() > 1) tensor_room_ /= item->integer();
    }
  }
  tensor_room_ = outer_room;
  return items;
}

Value Evaluator::comprehension(const Expression& expression, const Value* wish) {
  const bool has_wish = wish != nullptr && wish->is<Value::List>();
  Dims positions(has_wish ? wish->list().size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  const Value wished_range = positions;
  const Value sequence = evaluate(expression.operands[1], has_wish ? &wished_range : nullptr);
  const std::int64_t room = tensor_room_;
  Value::List items;
  for (const Value& item : sequence.list()) {
    loop_variables_.push_back({expression.name, item});
    items.push_back(evaluate(expression.operands[0], items.size() < positions.size()
                                                         ? &wish->list()[items.size()]
                                                         : nullptr));
    loop_variables_.pop_back();
    if (!items.back().is<std::int64_t>()) tensor_room_ = room;
  }
  tensor_room_ = room;
  return items;
}

Value Evaluator::binary(const Expression& expression, const Value* wish) {
  const std::string& symbol = expression.name;
  if (symbol == "and" || symbol == "or") {
    const Value left = evaluate(expression.operands[0]);
    return left.truthy() == (symbol == "or") ? left : evaluate(expression.operands[1], wish);
  }
  // The wish passes to whichever operand is still free, once the other is known.
  const bool free_left = !is_settled(expression.operands[0]) && is_settled(expression.operands[1]);
  const Value known = evaluate(expression.operands[free_left ? 1 : 0]);
  const Value part = wish != nullptr ? solve(symbol, *wish, known, free_left) : Value();
  const Value other =
      evaluate(expression.operands[free_left ? 0 : 1], part.is_none() ? nullptr : &part);
  return free_left ? apply_operator(symbol, other, known) : apply_operator(symbol, known, other);
}

std::int64_t Evaluator::size(std::int64_t low, std::int64_t high, std::int64_t multiple,
                             const Value* wish) {
  if (multiple < 1) throw InputError("a size's multiple must be at least 1");
  const std::int64_t least = (std::max<std::int64_t>(low, 0) + multiple - 1) / multiple;
  const std::int64_t most = std::max(least, high / multiple);
  std::int64_t count = 0;
  if (wish != nullptr && wish->is<std::int64_t>()) {
    count = std::clamp(wish->integer() / multiple + (wish->integer() % multiple > 0 ? 1 : 0), least,
                       most);
  } else if (least > 0 || !limits_.allow_empty || !choices_.percent(35)) {
    const std::int64_t floor = std::min(std::max<std::int64_t>(least, 1), most);
    const std::int64_t room = std::min(tensor_room_, total_room_) / multiple;
    const auto side = static_cast<std::int64_t>(1.25 * std::sqrt(limits_.elements));
    const std::int64_t ceiling =
        std::clamp(limits_.balanced ? std::min(room, side) : room, floor, most);
    // Equal sizes let a kernel confuse two dims without any error.
    const bool repeats =
        last_size_ >= floor && last_size_ <= ceiling && choices_.percent(limits_.balanced ? 25 : 5);
    count = repeats ? last_size_
                    : draw_size(choices_, floor, ceiling, limits_.prefer_long || limits_.balanced);
    last_size_ = count;
  }
  tensor_room_ /= std::max<std::int64_t>(1, count * multiple);
  total_room_ /= std::max<std::int64_t>(1, count * multiple);
  return count * multiple;
}

Value Evaluator::shape(std::int64_t low_rank, std::int64_t high_rank, std::int64_t low_size,
                       const Value* wish) {
  if (low_rank < 0 || low_rank > high_rank || high_rank > kMaxRank) {
    throw InputError(fmt::format("ranks must lie in order between 0 and {}", kMaxRank));
  }
  if (wish != nullptr && wish->is_dims()) {
    Dims sizes = wish->dims();
    while (std::ssize(sizes) < low_rank) sizes.insert(sizes.begin(), 1);
    while (std::ssize(sizes) > high_rank) sizes.erase(sizes.begin());
    for (std::int64_t& extent : sizes) extent = std::max(extent, low_size);
    return sizes;
  }
  Dims sizes(draw_rank(choices_, low_rank, high_rank));
  for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    // Leave the other dims room to step; beside a long one, just enough or none.
    const std::int64_t reserved = limits_.balanced || dim == 0 ? 1
                                  : limits_.prefer_long
                                      ? choices_.pick({1, 2, 3})
                                      : std::int64_t{1} << std::min<std::int64_t>(dim, 3);
    const std::int64_t high = std::max<std::int64_t>({2, low_size, tensor_room_ / reserved});
    sizes[dim] = size(low_size, high, 1, nullptr);
  }
  if (choices_.percent(limits_.balanced ? 30 : 60)) choices_.shuffle(sizes);
  return sizes;
}

Value Evaluator::choose(const std::vector<Expression>& alternatives, const Value* wish) {
  if (wish == nullptr) return evaluate(choices_.pick(alternatives));
  const std::size_t bound_before = bindings_.size();
  const Expression* best = &alternatives.front();
  int best_likeness = -1;
  for (const Expression& alternative : alternatives) {
    const int score = likeness(evaluate(alternative, wish), *wish);
    bindings_.resize(bound_before);
    if (score > best_likeness) std::tie(best, best_likeness) = std::pair(&alternative, score);
  }
  return evaluate(*best, wish);
}

void Evaluator::note_dim_argument() {
  if (!defining_.empty() && std::ranges::count(dim_arguments_, defining_.back()) == 0) {
    dim_arguments_.push_back(defining_.back());
  }
}

}  // namespace layoutfuzz
