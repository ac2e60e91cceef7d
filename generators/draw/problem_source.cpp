#include "generators/draw/problem_source.h"

#include "generators/case/case_json.h"
#include "generators/draw/sentinels.h"

namespace layoutfuzz {
namespace {

const Tensor* counterpart(const Call& from, const Call& in, std::size_t tensor) {
  const std::optional<std::size_t> found = in.tensor_labelled(from.label_of(tensor));
  return found ? &in.tensors[*found] : nullptr;
}

}  // namespace

std::optional<Problem> ProblemSource::repair(const Call& edited, Fit fit) const {
  std::optional<Problem> problem = fitted(edited, fit);
  if (!problem) return std::nullopt;
  Call& call = problem->call;
  call.fresh_fill = edited.fresh_fill;
  call.tuning = edited.tuning;
  if (!edited.enlargement) call.mode = edited.mode;  // An enlargement fits only its own call.
  call.storages = edited.storages;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    Tensor& tensor = call.tensors[i];
    if (const Tensor* old = counterpart(call, edited, i)) {
      Tensor kept = *old;
      kept.argument = tensor.argument;
      if (!problem->spec_of(i).is_shaped_later() && !problem->spec_of(i).gradient_of) {
        resize_tensor(kept, tensor.layout.sizes);
        retype_tensor(kept, tensor.dtype);
      }
      tensor = std::move(kept);
    } else {
      tensor.storage = call.storages.size();
      call.storages.emplace_back();
    }
    if (!tensor.values || problem->rules[i].example || !obeys(tensor, problem->rules[i]))
      tensor.values = fit == Fit::kAsDrawn ? redrawn_values(tensor, problem->rules[i], i)
                                           : redrawn_around_sentinel(*problem, i);
  }
  problem->tie_strides();
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Tensor& tensor = call.tensors[i];
    if (!problem->admits_layout(i) ||
        tensor.layout.end() >
            (kMaxStorageBytes - call.storages[tensor.storage].spare) / element_bytes(tensor.dtype))
      return std::nullopt;
  }
  restore_invariants(call);
  return problem->is_valid() ? problem : std::nullopt;
}

Problem ProblemSource::problem_of(const Call& given) const {
  Problem problem{.op = &op(), .call = in_schema_order(op().schema, given)};
  Call& call = problem.call;
  const std::optional<Problem> valid = fitted(call, Fit::kSizesLead);
  if (valid) problem.dim_arguments = valid->dim_arguments;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    Tensor& tensor = call.tensors[i];
    const Tensor* known = valid ? counterpart(call, valid->call, i) : nullptr;
    const bool fits = known != nullptr && known->layout.sizes == tensor.layout.sizes;
    problem.rules.push_back(fits ? valid->rules[known - valid->call.tensors.data()] : ValueRule());
    if (!tensor.values)
      tensor.values = draw_values(tensor.dtype, tensor.layout.sizes, problem.rules[i],
                                  ValueStyle::kDistinct, i);
  }
  reconcile_values(call);
  return problem;
}

Case ProblemSource::with_defaults(const Case& given) const {
  Case whole{problem_of(given.call).call, {}};
  for (const Call& earlier : given.before) whole.before.push_back(problem_of(earlier).call);
  return whole;
}

}  // namespace layoutfuzz
