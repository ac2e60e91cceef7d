#include "generators/draw/problem.h"

#include <algorithm>
#include <cstring>

#include "generators/case/case_json.h"
#include "generators/case/same_bytes.h"
#include "generators/spec/arithmetic.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::vector<double> reals_of(const Value& value) {
  std::vector<double> numbers;
  if (value.is_none()) return numbers;
  for (const Value& item : value.list()) numbers.push_back(item.real());
  return numbers;
}

// `member` is the tensor's position in its list: a bound that is a list has one entry for each.
ValueRule evaluate_rule(Evaluator& evaluator, const ArgumentSpec& spec, std::int64_t member,
                        const Dims& sizes) {
  const auto bound = [&](const Expression& expression) -> std::optional<double> {
    Value value = evaluator.evaluate(expression);
    if (value.is<Value::List>()) value = item_at(value, member);
    return value.is_none() ? std::nullopt : std::optional(value.real());
  };
  ValueRule rule{.min = bound(spec.min),
                 .max = bound(spec.max),
                 .choices = reals_of(evaluator.evaluate(spec.choices)),
                 .required = reals_of(evaluator.evaluate(spec.values)),
                 .unique = spec.unique,
                 .sorted = spec.sorted,
                 .nonzero = spec.nonzero,
                 .finite = spec.finite};
  if (const auto below = bound(spec.below)) {
    rule.max = *below - 1;
    rule.min = rule.min.value_or(0);
  }
  const Value along = evaluator.evaluate(spec.unique_along);
  if (!along.is_none()) rule.unique_along = wrap_dim(along.integer(), std::ssize(sizes));
  return rule;
}

Value add_tensor(Problem& problem, Evaluator& evaluator, std::size_t argument, const Value& shape,
                 std::int64_t member) {
  const ArgumentSpec& spec = problem.op->arguments[argument];
  if (shape.is_none() && !spec.shaped_by_result) return {};
  Dims sizes = spec.shaped_by_result ? Dims() : shape.dims();
  if (sizes.size() > kMaxRank ||
      std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0 || size > INT32_MAX; })) {
    throw InputError("the shape " + shape.repr() + " is impossible");
  }
  Dims extents = sizes;
  std::ranges::replace(extents, 0, 1);
  if (product(extents) > INT32_MAX)
    sizes = {INT32_MAX};  // Too large either way; strides must not overflow.
  const Value dtype = evaluator.lookup(problem.op->schema.parameters[argument].name + ".dtype");
  Call& call = problem.call;
  problem.rules.push_back(evaluate_rule(evaluator, spec, member, sizes));
  call.tensors.push_back({.argument = argument,
                          .storage = call.tensors.size(),
                          .dtype = parse_dtype(dtype.text()),
                          .layout = Layout::packed(std::move(sizes))});
  call.storages.emplace_back();
  if (const Example* example = problem.example_of(call.tensors.size() - 1)) {
    problem.rules.back().example = example->tensor.values;
    problem.rules.back().exact = example->exact && example->tensor.values;
  }
  return TensorRef{call.tensors.size() - 1};
}

Value evaluate_argument(Problem& problem, Evaluator& evaluator, std::size_t argument) {
  const Parameter& parameter = problem.op->schema.parameters[argument];
  Value value = evaluator.lookup(parameter.name);
  if (!parameter.is_tensor()) return value;
  if (!parameter.is_list()) return add_tensor(problem, evaluator, argument, value, 0);
  Value::List members;
  for (const Value& shape : value.list())
    members.push_back(add_tensor(problem, evaluator, argument, shape, std::ssize(members)));
  return members;
}

DrawLimits limits_for(const Operator& op) {
  return {.elements = kMaxCaseElements, .dtypes = op.dtypes};
}

const Tensor* counterpart(const Call& from, const Call& in, std::size_t tensor) {
  const std::string label = from.label_of(tensor);
  for (std::size_t i = 0; i < in.tensors.size(); ++i) {
    if (in.label_of(i) == label) return &in.tensors[i];
  }
  return nullptr;
}

// Renumbers the tensors of an argument as they are moved into `call`.
Value move_tensors(const Value& value, const Call& given, Call& call) {
  if (const auto* tensor = value.get_if<TensorRef>()) {
    call.tensors.push_back(given.tensors[tensor->index]);
    call.tensors.back().argument = call.arguments.size();
    return TensorRef{call.tensors.size() - 1};
  }
  if (!value.is<Value::List>()) return value;
  Value::List items;
  for (const Value& item : value.list()) items.push_back(move_tensors(item, given, call));
  return items;
}

}  // namespace

const Example* Problem::example_of(std::size_t tensor) const {
  const std::optional<Example>& example = spec_of(tensor).example;
  const Tensor& view = call.tensors[tensor];
  const bool fits = example && example->tensor.dtype == view.dtype &&
                    example->tensor.layout.sizes == view.layout.sizes;
  return fits ? &*example : nullptr;
}

bool Problem::may_overlap(std::size_t tensor) const {
  const Example* example = example_of(tensor);
  const bool keeps_values =
      example != nullptr && example->tensor.layout.strides == call.tensors[tensor].layout.strides;
  return (!is_written(tensor) || spec_of(tensor).may_overlap) &&
         (keeps_values || !rules[tensor].links_elements()) && spec_of(tensor).derived_from.empty();
}

bool Problem::admits_layout(std::size_t tensor) const {
  const Tensor& view = call.tensors[tensor];
  if (!may_overlap(tensor) && view.layout.may_overlap()) return false;
  if ((view.conj || view.neg) && is_written(tensor)) return false;
  for (std::size_t other = 0; other < call.tensors.size(); ++other) {
    const Tensor& partner = call.tensors[other];
    if (other == tensor || partner.storage != view.storage) continue;
    if (partner.dtype != view.dtype) return false;
    const bool is_equal =
        op->schema.pointwise && partner.layout == view.layout && !partner.conj && !partner.neg;
    if (is_written(tensor) && (!is_equal || is_written(other))) return false;
  }
  return spec_of(tensor).contract.admits(call, tensor);
}

bool Problem::is_valid() const {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (!admits_layout(i) || !obeys(call.tensors[i], rules[i])) return false;
  }
  return true;
}

std::optional<Problem> evaluate_problem(Evaluator& evaluator, std::int64_t max_elements) {
  const Operator& op = evaluator.op();
  Problem problem{.op = &op};
  const std::string* place = &op.name();
  try {
    for (const std::size_t index : op.draw_order) {
      place = &op.schema.parameters[index].name;
      evaluator.lookup(*place);
    }
    place = nullptr;
    for (const Expression& requirement : op.requirements) {
      if (!evaluator.evaluate(requirement).truthy()) return std::nullopt;
    }
    for (std::size_t index = 0; index < op.arguments.size(); ++index) {
      place = &op.schema.parameters[index].name;
      problem.call.arguments.push_back({*place, evaluate_argument(problem, evaluator, index)});
    }
  } catch (const InputError& error) {
    const std::string key = place != nullptr ? "args." + *place : "require";
    throw InputError(fmt::format("the spec of {}: {}: {}", op.name(), key, error.what()));
  }
  for (const Tensor& tensor : problem.call.tensors) {
    if (tensor.layout.numel() > std::min(max_elements, op.max_elements)) return std::nullopt;
  }
  problem.dim_arguments = evaluator.dim_arguments();
  return problem;
}

void resize_tensor(Tensor& tensor, const Dims& sizes) {
  Layout& layout = tensor.layout;
  if (layout.sizes == sizes) return;
  while (layout.sizes.size() < sizes.size()) {
    layout.strides.insert(layout.strides.begin(),
                          std::max<std::int64_t>(1, layout.end() - layout.offset));
    layout.sizes.insert(layout.sizes.begin(), 1);
  }
  // With leading dims dropped, the first values are still the right ones.
  while (layout.sizes.size() > sizes.size()) {
    layout.sizes.erase(layout.sizes.begin());
    layout.strides.erase(layout.strides.begin());
  }
  const std::int64_t bytes = element_bytes(tensor.dtype);
  auto values = std::make_shared<Bytes>(product(sizes) * bytes);
  for (std::int64_t i = 0; !tensor.values->empty() && i < product(sizes); ++i) {
    std::int64_t source = 0;
    std::int64_t rest = i;
    std::int64_t stride = 1;
    for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
      source += rest % sizes[dim] % layout.sizes[dim] * stride;
      rest /= sizes[dim];
      stride *= layout.sizes[dim];
    }
    std::memcpy(values->data() + i * bytes, tensor.values->data() + source * bytes, bytes);
  }
  tensor.values = std::move(values);
  layout = layout.refitted(sizes);
}

void retype_tensor(Tensor& tensor, DType dtype) {
  if (tensor.dtype == dtype) return;
  tensor.values =
      std::make_shared<const Bytes>(convert_values(*tensor.values, tensor.dtype, dtype));
  tensor.dtype = dtype;
  tensor.conj = tensor.conj && is_complex(dtype);
  tensor.neg = tensor.neg && is_inexact(dtype);
}

std::optional<Problem> repair(const Operator& op, const Call& edited) {
  ChoiceSource simplest = ChoiceSource::simplest();
  Evaluator evaluator(op, simplest, limits_for(op), wishes_of(edited));
  std::optional<Problem> problem = evaluate_problem(evaluator, kMaxCaseElements);
  if (!problem) return std::nullopt;
  Call& call = problem->call;
  call.fresh_fill = edited.fresh_fill;
  call.tuning = edited.tuning;
  call.storages = edited.storages;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    Tensor& tensor = call.tensors[i];
    if (const Tensor* old = counterpart(call, edited, i)) {
      Tensor kept = *old;
      kept.argument = tensor.argument;
      if (!problem->spec_of(i).shaped_by_result && !problem->spec_of(i).gradient_of) {
        resize_tensor(kept, tensor.layout.sizes);
        retype_tensor(kept, tensor.dtype);
      }
      tensor = std::move(kept);
    } else {
      tensor.storage = call.storages.size();
      call.storages.emplace_back();
    }
    if (!tensor.values || problem->rules[i].example || !obeys(tensor, problem->rules[i])) {
      tensor.values = draw_values(tensor.dtype, tensor.layout.sizes, problem->rules[i],
                                  ValueStyle::kDistinct, i);
    }
  }
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    if (!problem->admits_layout(i) ||
        tensor.layout.end() >
            (kMaxStorageBytes - call.storages[tensor.storage].spare) / element_bytes(tensor.dtype))
      return std::nullopt;
  }
  settle(call);
  return problem->is_valid() ? problem : std::nullopt;
}

Call in_schema_order(const Schema& schema, const Call& given) {
  Call call{.storages = given.storages, .fresh_fill = given.fresh_fill, .tuning = given.tuning};
  std::vector<std::string> names;
  for (const Parameter& parameter : schema.parameters) names.push_back(parameter.name);
  for (const Argument& argument : given.arguments) {
    if (schema.find(argument.name) != nullptr) continue;
    throw InputError(fmt::format("{} has no argument '{}'{} (it takes {})", schema.name,
                                 argument.name, did_you_mean(argument.name, names), join(names)));
  }
  for (const Parameter& parameter : schema.parameters) {
    const Value* value = given.find(parameter.name);
    if (value == nullptr && !parameter.default_value && !parameter.is_optional()) {
      throw InputError(
          fmt::format("the argument '{}' of {} is missing", parameter.name, schema.name));
    }
    Value moved = value != nullptr ? move_tensors(*value, given, call)
                                   : parameter.default_value.value_or(Value());
    call.arguments.push_back({parameter.name, std::move(moved)});
  }
  return call;
}

Problem adopt(const Operator& op, const Call& given) {
  Problem problem{.op = &op, .call = in_schema_order(op.schema, given)};
  Call& call = problem.call;
  ChoiceSource simplest = ChoiceSource::simplest();
  Evaluator evaluator(op, simplest, limits_for(op), wishes_of(call));
  const std::optional<Problem> fitted = evaluate_problem(evaluator, kMaxCaseElements);
  if (fitted) problem.dim_arguments = fitted->dim_arguments;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    Tensor& tensor = call.tensors[i];
    const Tensor* known = fitted ? counterpart(call, fitted->call, i) : nullptr;
    const bool fits = known != nullptr && known->layout.sizes == tensor.layout.sizes;
    problem.rules.push_back(fits ? fitted->rules[known - fitted->call.tensors.data()]
                                 : ValueRule());
    if (!tensor.values)
      tensor.values = draw_values(tensor.dtype, tensor.layout.sizes, problem.rules[i],
                                  ValueStyle::kDistinct, i);
  }
  reconcile_values(call);
  return problem;
}

Case adopt(const Operator& op, const Case& given) {
  Case adopted{adopt(op, given.call).call, {}};
  for (const Call& earlier : given.before) adopted.before.push_back(adopt(op, earlier).call);
  return adopted;
}

bool departs_from_example(const Operator& op, const Call& call) {
  return std::ranges::any_of(call.tensors, [&](const Tensor& tensor) {
    const std::optional<Example>& example = op.arguments[tensor.argument].example;
    if (!example || !example->tensor.values || example->tensor.values == tensor.values)
      return false;
    return !same_bytes(*example->tensor.values, *tensor.values);
  });
}

Value evaluate_about(const Operator& op, const Call& call, const Expression& expression) {
  if (expression.kind == Expression::Kind::kLiteral) return expression.literal;
  ChoiceSource simplest = ChoiceSource::simplest();
  const Wishes wishes = wishes_of(call);
  Evaluator evaluator(op, simplest, limits_for(op), wishes);
  for (const Argument& argument : call.arguments)
    evaluator.bind(argument.name, wishes.at(argument.name));
  return evaluator.evaluate(expression);
}

}  // namespace layoutfuzz
