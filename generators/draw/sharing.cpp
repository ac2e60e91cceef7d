#include "generators/draw/sharing.h"

#include <tuple>

namespace layoutfuzz {
namespace {

void pass_twice(const Tensor& first, Tensor& second) {
  second.layout = first.layout;
  second.values = first.values;
}

void fuse(Tensor& first, Tensor& second) {
  Dims buffer = first.layout.sizes;
  buffer.back() *= 3;
  first.layout.strides = Layout::packed(buffer).strides;
  second.layout = first.layout;
  second.layout.offset += first.layout.sizes.back();
}

// Views that cross take values from each other, so both must be free to hold either's.
bool may_cross(const Problem& problem, std::size_t first, std::size_t second) {
  const auto takes_values_of = [&](std::size_t own, std::size_t other) {
    return !problem.is_written(own) && problem.may_overlap(own) &&
           obeys(problem.call.tensors[other], problem.rules[own]);
  };
  return takes_values_of(first, second) && takes_values_of(second, first);
}

}  // namespace

void draw_sharing(Problem& problem, ChoiceSource& choices) {
  std::vector<Tensor>& tensors = problem.call.tensors;
  const auto second = static_cast<std::size_t>(choices.between(1, std::ssize(tensors) - 1));
  const auto first = static_cast<std::size_t>(choices.below(static_cast<std::int64_t>(second)));
  Tensor& a = tensors[first];
  Tensor& b = tensors[second];
  if (a.dtype != b.dtype || !problem.spec_of(second).derived_from.empty()) return;
  const std::pair apart(a, b);
  const bool is_same_shape = a.layout.sizes == b.layout.sizes;
  if (choices.percent(is_same_shape ? 35 : 60) && may_cross(problem, first, second)) {
    b.layout.offset = a.layout.offset;
  } else if (!is_same_shape) {
    return;
  } else if (a.layout.rank() > 0 && choices.percent(40)) {
    fuse(a, b);
  } else {
    pass_twice(a, b);
  }
  std::tie(b.storage, b.conj, b.neg) = std::tie(a.storage, a.conj, a.neg);
  if (!problem.admits_layout(first) || !problem.admits_layout(second) ||
      !obeys(b, problem.rules[second]))
    std::tie(a, b) = apart;
}

}  // namespace layoutfuzz
