#include "generators/recorded/recorded_values.h"

#include <algorithm>

namespace layoutfuzz {
namespace {

bool is_constant(const Tensor& tensor) {
  const Bytes& values = *tensor.values;
  const std::int64_t bytes = element_bytes(tensor.dtype);
  return tensor.layout.numel() > 1 &&
         std::equal(values.begin() + bytes, values.end(), values.begin());
}

void vary_if_constant(Tensor& tensor, std::uint64_t seed) {
  if (!is_constant(tensor) || !is_finite(tensor.at(0))) return;
  const double middle = tensor.at(0).real();
  const double reach = middle == 0 ? 1 : std::abs(middle) / 2;
  tensor.values =
      draw_values(tensor.dtype, tensor.layout.sizes, {.min = middle - reach, .max = middle + reach},
                  ValueStyle::kDistinct, seed);
}

void reach_bound(Tensor& tensor, const ValueRule& rule) {
  if (!rule.max || !rule.required.empty() || tensor.layout.numel() == 0) return;
  for (std::int64_t i = 0; rule.column_max.empty() && i < tensor.layout.numel(); ++i) {
    if (tensor.at(i).real() == *rule.max) return;
  }
  ValueWriter writer(tensor);
  writer.set(0, *rule.max);
  for (std::size_t i = 0; i < rule.column_max.size(); ++i)
    writer.set(i, std::min(rule.column_max[i], *rule.max));
}

}  // namespace

void adopt_values(Problem& problem, std::span<const Tensor> values, Fidelity fidelity,
                  std::uint64_t seed) {
  for (std::size_t i = 0; i < std::min(values.size(), problem.call.tensors.size()); ++i) {
    const Tensor& wanted = problem.call.tensors[i];
    ValueRule& rule = problem.rules[i];
    Tensor own = values[i];
    resize_tensor(own, wanted.layout.sizes);
    retype_tensor(own, wanted.dtype);
    if (fidelity >= Fidelity::kVaried && is_inexact(own.dtype) && !problem.is_written(i))
      vary_if_constant(own, seed + i);
    if (fidelity >= Fidelity::kAdapted && !obeys(own, rule))
      own.values = redrawn_values(own, rule, seed + i);
    if (fidelity == Fidelity::kExtremeIndices && !is_inexact(own.dtype)) reach_bound(own, rule);
    rule.example = own.values;
  }
}

}  // namespace layoutfuzz
