#include "generators/draw/fixed_problem.h"

#include <algorithm>

#include "generators/draw/layouts.h"
#include "generators/draw/spec_source.h"
#include "generators/spec/names.h"
#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

constexpr std::int64_t kMaxElements = 1 << 29;

Layout layout_of_class(const Dims& sizes, LayoutClass layout_class) {
  // Rows are what is usually broadcast.
  Layout layout = typical_layout(sizes, layout_class, layout_class == LayoutClass::kZeroStride);
  if (layout_class == LayoutClass::kMisaligned) layout.offset = 1;
  return layout;
}

}  // namespace

Problem fixed_problem(const Operator& op, const Dims& shape, DType dtype,
                      const std::map<std::string, std::string>& given) {
  if (op.has_derived_arguments())
    throw InputError(op.name() +
                     " cannot be timed: its arguments depend on another call's results");
  if (std::ranges::count(op.dtypes, dtype) == 0)
    throw InputError(fmt::format("--dtype: {} does not take {}", op.name(), name_of(dtype)));
  if (!op.first_tensor()) throw InputError(op.name() + " has no tensor argument");
  Hints hints = hints_for_shape(op, shape);

  ChoiceSource simplest = ChoiceSource::simplest();
  const DrawLimits limits{.elements = kMaxElements, .dtypes = {dtype}};
  for (const auto& [name, text] : given) {
    if (op.schema.find(name) == nullptr)
      throw InputError(fmt::format("--set: {} has no argument '{}'", op.name(), name));
    const Expression expression = parse_expression(text);
    check_names(op, expression);
    hints[name] = Evaluator(op, simplest, limits, hints).evaluate(expression);
  }
  const Hints demanded = hints;
  const Parameter* dim = op.schema.find("dim");
  if (dim != nullptr && !dim->is_list()) hints.emplace("dim", -1);

  Evaluator evaluator(op, simplest, limits, hints);
  std::optional<Problem> problem = evaluate_problem(evaluator, kMaxElements);
  if (!problem) {
    throw InputError(fmt::format(
        "{} cannot take the shape {}: it is too large, or breaks a requirement of the spec",
        op.name(), format_dims(shape)));
  }
  for (const auto& [name, hint] : demanded) {
    const Value actual = evaluator.lookup(name);
    if (actual == hint) continue;
    throw InputError(fmt::format("the spec of {} does not allow {} = {}; the nearest is {}",
                                 op.name(), name, hint.repr(), actual.repr()));
  }
  return std::move(*problem);
}

void fill_values(Problem& problem) {
  for (std::size_t i = 0; i < problem.call.tensors.size(); ++i) {
    Tensor& tensor = problem.call.tensors[i];
    tensor.values =
        draw_values(tensor.dtype, tensor.layout.sizes, problem.rules[i], ValueStyle::kDistinct, i);
  }
}

std::optional<Call> in_layout_class(Problem problem, LayoutClass layout_class) {
  Call& call = problem.call;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    Layout& layout = call.tensors[i].layout;
    if (problem.spec_of(i).role == Role::kOutput) continue;
    layout = layout_of_class(layout.sizes, layout_class);
    if (!problem.admits_layout(i)) layout = Layout::packed(layout.sizes);
  }
  restore_invariants(call);
  if ((classify(call) & set_of(layout_class)) == 0) return std::nullopt;
  return std::move(call);
}

}  // namespace layoutfuzz
