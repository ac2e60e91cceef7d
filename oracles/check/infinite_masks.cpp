#include "oracles/check/infinite_masks.h"

#include <algorithm>
#include <cmath>

#include "generators/case/contents.h"
#include "oracles/compare/comparison.h"

namespace layoutfuzz {
namespace {

bool mentions_infinity(const Expression& expression) {
  return (expression.literal.is<double>() && std::isinf(expression.literal.real())) ||
         std::ranges::any_of(expression.operands, mentions_infinity);
}

bool is_masked(Number number) { return number == Number(-INFINITY); }
bool is_other_non_finite(Number number) { return !is_finite(number) && !is_masked(number); }

// Gives the call with each infinity that may be a mark replaced.
Call with_marks_as(const Operator& op, Call call, double (*replacement)(const Tensor&, double)) {
  change_free_floats(op, call, [&](const Tensor& tensor, double value) {
    return std::isinf(value) ? replacement(tensor, value) : value;
  });
  return call;
}

bool differ_grossly(const Results& one, const Results& other) {
  for (std::size_t index = 0; index < std::min(one.size(), other.size()); ++index) {
    if (!other[index].defined || one[index].sizes != other[index].sizes ||
        !is_inexact(one[index].dtype))
      continue;
    for (std::int64_t i = 0; i < one[index].numel(); ++i) {
      const Number own = one[index].at(i);
      const Number change = other[index].at(i) - own;
      if (is_finite(change) && std::abs(change) > (1 + std::abs(own)) / 16) return true;
    }
  }
  return false;
}

void mask_from(Tensor& tensor, std::int64_t first_slice) {
  ValueWriter writer(tensor);
  const std::int64_t count = tensor.layout.numel();
  for (std::int64_t i = count / tensor.layout.sizes[0] * first_slice; i < count; ++i)
    writer.set(i, -INFINITY);
}

}  // namespace

bool holds_declared_infinities(const Operator& op, const Tensor& tensor) {
  const ArgumentSpec& spec = op.arguments[tensor.argument];
  if (mentions_infinity(spec.choices) || mentions_infinity(spec.values)) return true;
  return spec.example && spec.example->tensor.values &&
         any_float(spec.example->tensor, is_masked) && !any_float(tensor, is_other_non_finite);
}

bool are_infinities_marks(const Operator& op, const Call& packed, const RunReference& run) {
  const auto has_nan = [](const Tensor& tensor) { return any_float(tensor, is_nan); };
  if (op.schema.pointwise || std::ranges::any_of(packed.tensors, has_nan)) return false;
  const auto is_defined = [](const Results& results) {
    return !results.empty() && is_all_finite(results);
  };
  const Results marked = run(packed);
  if (!is_defined(marked)) return false;
  const auto as_huge = [](const Tensor& tensor, double value) {
    return std::copysign(std::min(info(tensor.dtype).highest, 0x1p40), value);
  };
  if (!differ_grossly(marked, run(with_marks_as(op, packed, as_huge)))) return false;
  // A reference that ends in nan_to_num() is finite on anything, and so promises nothing.
  if (is_defined(run(with_marks_as(op, packed, [](const Tensor&, double) { return double{NAN}; }))))
    return false;
  // An infinite factor gives -inf only by the luck of the other factors' signs.
  for (std::size_t i = 0; i < packed.tensors.size(); ++i) {
    const ArgumentSpec& spec = op.arguments[packed.tensors[i].argument];
    if (!is_inexact(packed.tensors[i].dtype) || spec.is_bounded()) continue;
    for (const double factor : {-1, 0}) {
      Call other = packed;
      change_free_floats(op, other, [&](const Tensor& tensor, double value) {
        return &tensor == &other.tensors[i] && std::isfinite(value) ? factor * value : value;
      });
      if (!is_defined(run(other))) return false;
    }
  }
  return true;
}

bool try_infinite_marks(Problem& problem, ChoiceSource& choices, const RunReference& run) {
  const std::vector<Tensor>& tensors = problem.call.tensors;
  std::vector<std::size_t> free;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    if (may_hold_poison(*problem.op, tensor) && !problem.rules[i].min &&
        element_bytes(tensor.dtype) > 1 && tensor.layout.rank() > 0 && !tensor.values->empty())
      free.push_back(i);
  }
  choices.shuffle(free);
  // Tensors of one shape and dtype may be the parts of one row, as in a merge.
  const bool takes_alike = choices.percent(60);
  for (const std::size_t leader : free) {
    const std::int64_t first = choices.below(tensors[leader].layout.sizes[0]);
    Call marked = problem.call;
    for (const std::size_t i : free) {
      if (i == leader || (takes_alike && tensors[i].dtype == tensors[leader].dtype &&
                          tensors[i].layout.sizes == tensors[leader].layout.sizes))
        mask_from(marked.tensors[i], first);
    }
    if (!are_infinities_marks(*problem.op, marked, run)) continue;
    problem.call = std::move(marked);
    return true;
  }
  return false;
}

}  // namespace layoutfuzz
