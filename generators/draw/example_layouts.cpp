#include "generators/draw/example_layouts.h"

#include <algorithm>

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
