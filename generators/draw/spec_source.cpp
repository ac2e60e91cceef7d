#include "generators/draw/spec_source.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "generators/case/case_json.h"
#include "generators/draw/matrices.h"
#include "generators/spec/arithmetic.h"
#include "generators/spec/names.h"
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

std::optional<MatrixKind> matrix_kind_of(const Value& name) {
  if (name.is_none()) return std::nullopt;
  const std::string& word = name.text();
  return within("matrix", [&] { return parse_enum<MatrixKind>(kMatrixKindNames, word); });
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
                 .padding = bound(spec.padding),
                 .matrix = matrix_kind_of(evaluator.evaluate(spec.matrix)),
                 .unique = spec.unique,
                 .sorted = spec.sorted,
                 .nonzero = spec.nonzero,
                 .finite = spec.finite};
  if (const auto below = bound(spec.below)) {
    rule.max = *below - 1;
    rule.min = rule.min.value_or(0);
  }
  for (const double below : reals_of(evaluator.evaluate(spec.columns_below)))
    rule.column_max.push_back(below - 1);
  if (!rule.column_max.empty()) {
    if (sizes.empty() || sizes.back() != std::ssize(rule.column_max))
      throw InputError("columns_below: expected one bound for each position of the last dim");
    if (rule.unique || !spec.unique_along.is_none())
      throw InputError("columns_below does not go with unique or unique_along");
    rule.min = rule.min.value_or(0);
    rule.max = std::min(rule.max.value_or(INFINITY), std::ranges::max(rule.column_max));
  }
  const Value along = evaluator.evaluate(spec.unique_along);
  if (!along.is_none()) rule.unique_along = wrap_dim(along.integer(), std::ssize(sizes));
  return rule;
}

Value add_tensor(Problem& problem, Evaluator& evaluator, std::size_t argument, const Value& shape,
                 std::int64_t member) {
  const ArgumentSpec& spec = problem.op->arguments[argument];
  if (shape.is_none() && !spec.is_shaped_later()) return {};
  Dims sizes = spec.is_shaped_later() ? Dims() : shape.dims();
  if (sizes.size() > kMaxRank ||
      std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0 || size > INT32_MAX; })) {
    throw InputError("the shape " + shape.repr() + " is impossible");
  }
  const bool is_too_large = packed_extent(sizes) > kMaxStorageBytes;
  if (is_too_large) sizes = {kMaxStorageBytes};  // Too large either way; strides must not overflow.
  const Value dtype = evaluator.lookup(problem.op->schema.parameters[argument].name + kDTypeSuffix);
  Call& call = problem.call;
  problem.rules.push_back(evaluate_rule(evaluator, spec, member, sizes));
  if (const std::optional<MatrixKind> kind = problem.rules.back().matrix; kind && !is_too_large)
    expect_room_for_matrices(parse_dtype(dtype.text()), sizes, *kind);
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
  if (value.is_none()) return {};
  Value::List members;
  for (const Value& shape : value.list())
    members.push_back(add_tensor(problem, evaluator, argument, shape, std::ssize(members)));
  return members;
}

std::optional<Problem> nearest_in_form(const Operator& form, const Call& call,
                                       std::int64_t max_elements, Fit fit) {
  ChoiceSource simplest = ChoiceSource::simplest();
  Evaluator evaluator(form, simplest, {.elements = kMaxCaseElements, .dtypes = form.dtypes},
                      hints_of(form, call));
  follow_sequences(evaluator, fit);
  std::optional<Problem> problem = evaluate_problem(evaluator, max_elements);
  for (std::size_t i = 0; problem && i < form.arguments.size(); ++i) {
    // A number from a builder stays until a worker builds the call again.
    Argument& argument = problem->call.arguments[i];
    const Value* given = call.find(argument.name);
    if (form.arguments[i].is_built() && !form.schema.parameters[i].is_tensor() && given != nullptr)
      argument.value = *given;
  }
  return problem;
}

// How far a problem departs from a call: in what no size decides, in dtypes, and in sizes.
using Departure = std::array<int, 3>;

Departure departure_of(const Problem& problem, const Call& call) {
  const Operator& form = *problem.op;
  const Hints given = hints_of(form, call);
  const Hints own = hints_of(form, problem.call);
  const auto outline = [](const Value& shape) {
    return shape.is<Value::List>() ? std::ssize(shape.list()) : -1;
  };
  Departure departure{};
  for (std::size_t i = 0; i < form.arguments.size(); ++i) {
    const Parameter& parameter = form.schema.parameters[i];
    const ArgumentSpec& spec = form.arguments[i];
    const auto hint = given.find(parameter.name);
    if (hint == given.end() || spec.gradient_of || spec.is_shaped_later()) continue;
    const Value& value = own.at(parameter.name);
    const bool is_size = parameter.is_tensor() ? outline(value) == outline(hint->second)
                                               : spec.value.kind != Expression::Kind::kLiteral;
    if (value != hint->second) ++departure[is_size ? 2 : 0];
    const std::string dtype = parameter.name + kDTypeSuffix;
    if (own.contains(dtype) && given.contains(dtype) && own.at(dtype) != given.at(dtype))
      ++departure[1];
  }
  return departure;
}

}  // namespace

std::span<const Operator> forms_of(const Operator& op) {
  return op.forms.empty() ? std::span(&op, 1) : std::span(op.forms);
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

std::optional<Problem> SpecSource::draw(ChoiceSource& choices, const DrawRequest& request) const {
  std::vector<const Operator*> usable;
  for (const Operator& form : op().forms) {
    if (!form.is_verbatim && !common_dtypes(form.dtypes, request.limits.dtypes).empty())
      usable.push_back(&form);
  }
  if (usable.empty() && !op().forms.empty()) return std::nullopt;
  const Operator& form = usable.empty() ? op() : *choices.pick(usable);
  DrawLimits limits = request.limits;
  if (!usable.empty()) limits.dtypes = common_dtypes(form.dtypes, limits.dtypes);
  Evaluator evaluator(form, choices, std::move(limits),
                      request.first_shape ? hints_for_shape(form, *request.first_shape) : Hints());
  std::optional<Problem> problem = evaluate_problem(evaluator, request.max_elements);
  if (problem) problem->op = &op();
  return problem;
}

std::optional<Problem> SpecSource::nearest(const Call& call, std::int64_t max_elements) const {
  return nearest_by(call, max_elements, Fit::kAsDrawn);
}

std::optional<Problem> SpecSource::fitted(const Call& call, Fit fit) const {
  return nearest_by(call, kMaxCaseElements, fit);
}

std::optional<Problem> SpecSource::nearest_by(const Call& call, std::int64_t max_elements,
                                              Fit fit) const {
  if (op().forms.empty()) return nearest_in_form(op(), call, max_elements, fit);
  std::optional<Problem> best;
  Departure least{};
  for (const Operator& form : op().forms) {
    std::optional<Problem> problem;
    try {
      problem = nearest_in_form(form, call, max_elements, fit);
    } catch (const InputError&) {
      continue;  // The call is of another form, where this one's arithmetic is undefined.
    }
    if (!problem) continue;
    const Departure departure = departure_of(*problem, call);
    const bool is_nearer = form.is_verbatim ? departure == Departure{} : !best || departure < least;
    if (!is_nearer) continue;
    best = std::move(problem);
    best->op = &op();
    least = departure;
  }
  return best;
}

std::unique_ptr<ProblemSource> SpecSource::with_dtypes(std::vector<DType> dtypes) const {
  Operator narrowed = op();
  for (Operator& form : narrowed.forms) {
    if (!form.is_verbatim) form.dtypes = common_dtypes(form.dtypes, dtypes);
  }
  std::erase_if(narrowed.forms, [](const Operator& form) { return form.dtypes.empty(); });
  narrowed.dtypes = std::move(dtypes);
  return std::make_unique<SpecSource>(std::move(narrowed));
}

}  // namespace layoutfuzz
