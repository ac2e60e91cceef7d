#include "generators/draw/spec_source.h"

#include <algorithm>

#include "generators/case/case_json.h"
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

}  // namespace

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

std::optional<Problem> SpecSource::draw(ChoiceSource& choices, const DrawRequest& request) const {
  Evaluator evaluator(op(), choices, request.limits,
                      request.first_shape ? hints_for_shape(op(), *request.first_shape) : Hints());
  return evaluate_problem(evaluator, request.max_elements);
}

std::optional<Problem> SpecSource::nearest(const Call& call) const {
  ChoiceSource simplest = ChoiceSource::simplest();
  Evaluator evaluator(op(), simplest, {.elements = kMaxCaseElements, .dtypes = op().dtypes},
                      hints_of(call));
  return evaluate_problem(evaluator, kMaxCaseElements);
}

std::unique_ptr<ProblemSource> SpecSource::with_dtypes(std::vector<DType> dtypes) const {
  Operator narrowed = op();
  narrowed.dtypes = std::move(dtypes);
  return std::make_unique<SpecSource>(std::move(narrowed));
}

}  // namespace layoutfuzz
