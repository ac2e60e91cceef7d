#include "oracles/check/dead_elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <utility>

#include "generators/case/choice_source.h"
#include "generators/case/contents.h"
#include "generators/case/same_bytes.h"
#include "oracles/check/infinite_masks.h"

namespace layoutfuzz {
namespace {

constexpr int kMostProbes = 100;
constexpr int kMostSliceProbes = 200;
constexpr int kMissesPerTensor = 6;
constexpr int kPicksPerTensor = 24;

struct Trial {
  Call call;
  Results results;
};

// Whether the results are the same, but for elements that an in-place update left as they were.
bool goes_unnoticed(const Trial& base, const Trial& changed) {
  if (base.results.empty() || base.results.size() != changed.results.size()) return false;
  for (std::size_t index = 0; index < base.results.size(); ++index) {
    const Result& before = base.results[index];
    const Result& after = changed.results[index];
    if (same_bytes(before.values, after.values)) continue;
    const std::optional<std::size_t> own = base.call.tensor_labelled(before.label);
    if (!own || before.sizes != after.sizes || before.sizes != base.call.tensors[*own].layout.sizes)
      return false;
    for (std::int64_t i = 0; i < before.numel(); ++i) {
      const bool was_left = equal_or_both_nan(before.at(i), base.call.tensors[*own].at(i)) &&
                            equal_or_both_nan(after.at(i), changed.call.tensors[*own].at(i));
      if (!was_left && !equal_or_both_nan(before.at(i), after.at(i))) return false;
    }
  }
  return true;
}

// From `first` up to, but without, `last` in each dim.
struct Box {
  Dims first;
  Dims last;
};

void fill_box(Tensor& tensor, const Box& box, double value) {
  auto values = std::make_shared<Bytes>(*tensor.values);
  const std::int64_t bytes = element_bytes(tensor.dtype);
  Layout part = tensor.layout;
  for (int dim = 0; dim < part.rank(); ++dim) {
    part.sizes[dim] = box.last[dim] - box.first[dim];
    part.offset += box.first[dim] * part.strides[dim];
  }
  Bytes filling(part.numel() * bytes);
  write_number(tensor.dtype, filling.data(), value);
  for (std::int64_t at = bytes; at < std::ssize(filling); at += bytes)
    std::memcpy(filling.data() + at, filling.data(), bytes);
  scatter(part, bytes, filling.data(), values->data());
  tensor.values = std::move(values);
}

class DeadElementSearch {
 public:
  DeadElementSearch(Problem& problem, std::uint64_t seed, const RunReference& run)
      : problem_(problem), run_(run), choices_(seed), base_{problem.call, run(problem.call)} {}

  void poison() {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; !base_.results.empty() && i < base_.call.tensors.size(); ++i) {
      const Tensor& tensor = base_.call.tensors[i];
      if (may_hold_poison(*problem_.op, tensor) && !tensor.values->empty()) order.push_back(i);
    }
    choices_.shuffle(order);
    // A maximum passes over NaN, and a product with zero hides no infinity.
    const double poison = choices_.pick<double>({NAN, NAN, INFINITY, INFINITY, -INFINITY});
    for (const std::size_t i : order) {
      const ValueRule& rule = problem_.rules[i];
      const bool is_barred = (poison > 0 && rule.max) || (poison < 0 && rule.min) ||
                             base_.call.tensors[i].dtype == DType::kFloat8E4M3;
      probes_left_ = kMostProbes / std::min<int>(2, static_cast<int>(order.size()));
      poison_tensor(i, is_barred ? NAN : poison);
    }
  }

 private:
  bool is_dead(std::size_t tensor, const Box& box) {
    if (--probes_left_ < 0) return false;
    Trial trial{base_.call};
    fill_box(trial.call.tensors[tensor], box, NAN);
    trial.results = run_(trial.call);
    return goes_unnoticed(base_, trial);
  }

  // What is unused mostly runs to the end of a dim. A leak is likeliest where it starts.
  void widen(std::size_t tensor, Box& box) {
    const Dims& sizes = base_.call.tensors[tensor].layout.sizes;
    for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
      const auto tries = [&](std::int64_t first, std::int64_t last) {
        Box wider = box;
        wider.first[dim] = first;
        wider.last[dim] = last;
        if (first == box.first[dim] && last == box.last[dim]) return true;
        if (!is_dead(tensor, wider)) return false;
        box = std::move(wider);
        return true;
      };
      if (tries(0, sizes[dim])) continue;
      tries(box.first[dim], sizes[dim]);
      for (std::int64_t live = -1; box.first[dim] - live > 1 && probes_left_ > 0;) {
        const std::int64_t middle = (live + box.first[dim]) / 2;
        if (!tries(std::max<std::int64_t>(middle, 0), box.last[dim]))
          live = std::max<std::int64_t>(middle, 0);
      }
    }
  }

  // The dim of which the box leaves out a part, if there is only one.
  static std::optional<int> sliced_dim(const Box& box, const Dims& sizes) {
    std::vector<int> partial;
    for (int dim = 0; dim < std::ssize(sizes); ++dim) {
      if (box.last[dim] - box.first[dim] != sizes[dim]) partial.push_back(dim);
    }
    return partial.size() == 1 ? std::optional(partial[0]) : std::nullopt;
  }

  // The slots that a table leaves unused are scattered, and any one may be the one that leaks.
  void poison_slices(std::size_t index, Box box, int dim, double poison) {
    Tensor& tensor = problem_.call.tensors[index];
    const int probes_of_boxes = std::exchange(probes_left_, kMostSliceProbes);
    std::deque<std::pair<std::int64_t, std::int64_t>> ranges{{0, tensor.layout.sizes[dim]}};
    for (; !ranges.empty() && probes_left_ > 0; ranges.pop_front()) {
      const auto [first, last] = ranges.front();
      std::tie(box.first[dim], box.last[dim]) = ranges.front();
      if (is_dead(index, box)) {
        fill_box(tensor, box, poison);
      } else if (last - first > 1) {
        ranges.emplace_back(first, (first + last) / 2);
        ranges.emplace_back((first + last) / 2, last);
      }
    }
    probes_left_ = probes_of_boxes;
  }

  void poison_tensor(std::size_t index, double poison) {
    Tensor& tensor = problem_.call.tensors[index];
    const std::int64_t count = tensor.layout.numel();
    int misses = 0;
    bool has_tried_slices = false;
    for (int pick = 0; pick < kPicksPerTensor && misses < kMissesPerTensor; ++pick) {
      const std::int64_t position = pick == 0 ? count - 1 : choices_.below(count);
      if (!is_finite(tensor.at(position))) continue;
      Box box{unravel(position, tensor.layout.sizes)};
      for (const std::int64_t first : box.first) box.last.push_back(first + 1);
      if (!is_dead(index, box)) {
        ++misses;
        continue;
      }
      widen(index, box);
      fill_box(tensor, box, poison);
      const std::optional<int> dim = sliced_dim(box, tensor.layout.sizes);
      if (dim && !std::exchange(has_tried_slices, true)) poison_slices(index, box, *dim, poison);
    }
  }

  Problem& problem_;
  const RunReference& run_;
  ChoiceSource choices_;
  Trial base_;
  int probes_left_ = 0;
};

Call with_poison_replaced(const Operator& op, Call call, double value) {
  for (Tensor& tensor : call.tensors) {
    if (!may_hold_poison(op, tensor)) continue;
    const bool is_bounded = op.arguments[tensor.argument].is_bounded();
    ValueWriter writer(tensor);
    for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
      if (is_finite(tensor.at(i))) continue;
      // A probability stays one.
      writer.set(i, is_bounded ? 0.5 + value / 1024 : value);
    }
  }
  return call;
}

// PyTorch promises that a `beta` of 0 ignores its operand. Other zero factors skip theirs only at
// the sizes where BLAS does the work.
void replace_zero_factors(const Operator& op, Call& call) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    Argument& argument = call.arguments[i];
    if (op.schema.parameters[i].type == "Scalar" && argument.name != "beta" &&
        !argument.value.truthy())
      argument.value = 1;
  }
}

}  // namespace

void poison_dead_elements(Problem& problem, std::uint64_t seed, const RunReference& run) {
  ChoiceSource choices(~seed);
  if (choices.percent(35) && try_infinite_marks(problem, choices, run)) return;
  DeadElementSearch(problem, seed, run).poison();
}

bool are_non_finite_inputs_dead(const Operator& op, const Call& packed, const RunReference& run) {
  const auto is_poisoned = [&](const Tensor& tensor) {
    return may_hold_poison(op, tensor) && has_non_finite(tensor);
  };
  if (!may_have_dead_elements(op, packed) || std::ranges::none_of(packed.tensors, is_poisoned))
    return false;
  // The other floats as they are, negated, and nearly equal.
  for (const auto& [factor, shift] : {std::pair(1.0, 0.0), {-1.0, 0.0}, {-1.0 / 64, 0.25}}) {
    Trial base{packed};
    change_free_floats(op, base.call, [&, a = factor, b = shift](const Tensor& tensor, double x) {
      return std::isfinite(x) && !op.arguments[tensor.argument].is_bounded() ? a * x + b : x;
    });
    if (op.has_native_reference() && factor < 0) replace_zero_factors(op, base.call);
    base.results = run(base.call);
    for (const double value : {400.0, -400.0, 0.25, -1.5}) {
      Trial finite{with_poison_replaced(op, base.call, value)};
      finite.results = run(finite.call);
      if (!goes_unnoticed(base, finite)) return false;
    }
  }
  return true;
}

}  // namespace layoutfuzz
