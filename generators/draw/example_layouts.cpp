#include "generators/draw/example_layouts.h"

#include <algorithm>

#include "generators/draw/layouts.h"

namespace layoutfuzz {

void lay_out_as_example(Problem& problem) {
  Call& call = problem.call;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    const Example* example = problem.example_of(i);
    if (example == nullptr) continue;
    Tensor& tensor = call.tensors[i];
    const Tensor packed = tensor;
    tensor.layout = example->tensor.layout;
    tensor.conj = example->tensor.conj;
    tensor.neg = example->tensor.neg;
    if (!problem.admits_layout(i)) {
      tensor = packed;
      continue;
    }
    for (std::size_t other = 0; other < call.tensors.size(); ++other) {
      const Example* theirs = problem.example_of(other);
      if (call.name_of(call.tensors[other]) != example->shares || theirs == nullptr ||
          theirs->tensor.layout != call.tensors[other].layout)
        continue;
      tensor.storage = call.tensors[other].storage;
      if (!problem.admits_layout(i) || !problem.admits_layout(other))
        tensor.storage = packed.storage;
    }
  }
}

void lay_out_as_given(Problem& problem, const Call& given) {
  std::vector<Tensor>& tensors = problem.call.tensors;
  for (std::size_t i = 0; i < std::min(tensors.size(), given.tensors.size()); ++i) {
    const Tensor& model = given.tensors[i];
    const Tensor packed = tensors[i];
    if (model.layout.sizes != packed.layout.sizes ||
        model.layout.end() * element_bytes(model.dtype) > kMaxPoisonedBytes)
      continue;
    tensors[i].layout = model.layout;
    if (!problem.admits_layout(i)) tensors[i] = packed;
    const std::size_t first = std::min(model.storage, i);
    if (tensors[i].layout != model.layout || tensors[first].layout != given.tensors[first].layout)
      continue;
    tensors[i].storage = tensors[first].storage;
    if (!problem.admits_layout(i) || !problem.admits_layout(first))
      tensors[i].storage = packed.storage;
  }
}

void lay_out_for_sweep(Problem& problem, SweepStep step) {
  Layout& layout = problem.call.tensors[step.tensor].layout;
  const Dims sizes = layout.sizes;
  layout = typical_layout(sizes, step.layout_class);
  if (step.layout_class == LayoutClass::kOffset) layout.offset = 1;
  // The gradient of a sum is one element, expanded.
  if (step.layout_class == LayoutClass::kZeroStride && problem.spec_of(step.tensor).gradient_of)
    layout.strides.assign(sizes.size(), 0);
  if (layout.end() * element_bytes(problem.call.tensors[step.tensor].dtype) > kMaxPoisonedBytes ||
      !problem.admits_layout(step.tensor))
    layout = Layout::packed(sizes);
}

void widen_outer_strides(Problem& problem) {
  for (std::size_t i = 0; i < problem.call.tensors.size(); ++i) {
    Tensor& tensor = problem.call.tensors[i];
    Layout& layout = tensor.layout;
    const auto outer = std::ranges::find_if(layout.sizes, [](auto size) { return size > 1; });
    if (outer == layout.sizes.end()) continue;
    layout.strides[outer - layout.sizes.begin()] += kHugeGap;
    if (layout.end() * element_bytes(tensor.dtype) > kMaxPoisonedBytes || !problem.admits_layout(i))
      layout = Layout::packed(layout.sizes);
  }
}

}  // namespace layoutfuzz
