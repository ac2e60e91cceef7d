#include "generators/draw/problem.h"

#include <algorithm>

#include "generators/case/choice_source.h"
#include "generators/case/same_bytes.h"

namespace layoutfuzz {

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

std::optional<std::size_t> Problem::leader_of(std::size_t tensor) const {
  const std::string& name = spec_of(tensor).contract.same_strides_as;
  for (std::size_t i = 0; !name.empty() && i < call.tensors.size(); ++i) {
    if (call.name_of(call.tensors[i]) != name) continue;
    const bool is_alike = call.tensors[i].layout.sizes == call.tensors[tensor].layout.sizes;
    return is_alike && i != tensor ? std::optional(i) : std::nullopt;
  }
  return std::nullopt;
}

void Problem::tie_strides() {
  // A leader may follow another, so one turn need not settle it.
  bool has_changed = true;
  for (std::size_t turn = 0; has_changed && turn <= 2 * call.tensors.size(); ++turn) {
    has_changed = false;
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const std::optional<std::size_t> leader = leader_of(i);
      Dims& strides = call.tensors[i].layout.strides;
      if (!leader || strides == call.tensors[*leader].layout.strides) continue;
      has_changed = true;
      strides = call.tensors[*leader].layout.strides;
      if (admits_layout(i)) continue;
      pack_tensor(call, i);
      pack_tensor(call, *leader);
    }
  }
}

bool Problem::is_valid() const {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const std::optional<std::size_t> leader = leader_of(i);
    if (leader && call.tensors[*leader].layout.strides != call.tensors[i].layout.strides)
      return false;
    if (!admits_layout(i) || !obeys(call.tensors[i], rules[i])) return false;
  }
  return true;
}

bool Problem::meets_contracts() const {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (!spec_of(i).is_shaped_later() && !admits_layout(i)) return false;
  }
  return true;
}

void Problem::fill(ValueStyle style, std::uint64_t seed, bool keep_derived) {
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (keep_derived && !spec_of(i).derived_from.empty()) continue;
    Tensor& tensor = call.tensors[i];
    tensor.values =
        draw_values(tensor.dtype, tensor.layout.sizes, rules[i], style, combine_seeds(seed, i));
  }
}

bool may_have_dead_elements(const Operator& op, const Call& call) {
  if (op.has_native_reference() && op.arithmetic == Arithmetic::kMatmul) {
    const Value* beta = call.find("beta");
    return beta != nullptr && !beta->truthy();
  }
  return !op.is_own_reference() &&
         (!op.schema.pointwise ||
          std::ranges::count(call.tensors, DType::kBool, &Tensor::dtype) != 0);
}

void Problem::ask_for_dead_elements(ChoiceSource& choices) {
  constexpr std::int64_t kMostProbedElements = 1 << 16;
  if (call.has_floats() && call.elements() <= kMostProbedElements &&
      may_have_dead_elements(*op, call))
    dead_element_seed = choices.seed();
}

bool may_hold_poison(const Operator& op, const Tensor& tensor) {
  const ArgumentSpec& spec = op.arguments[tensor.argument];
  return is_inexact(tensor.dtype) && spec.choices.is_none() && spec.values.is_none() &&
         !spec.finite && !spec.example;
}

bool departs_from_example(const Operator& op, const Call& call) {
  return std::ranges::any_of(call.tensors, [&](const Tensor& tensor) {
    const std::optional<Example>& example = op.arguments[tensor.argument].example;
    if (!example || !example->tensor.values || example->tensor.values == tensor.values)
      return false;
    return !same_bytes(*example->tensor.values, *tensor.values);
  });
}

}  // namespace layoutfuzz
