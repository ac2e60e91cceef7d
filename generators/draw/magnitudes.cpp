#include "generators/draw/magnitudes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

namespace layoutfuzz {
namespace {

// Exponents of the factor on ordinary values. Arithmetic in float32 is honest, so where terms may
// be multiplied and summed, a cube stays within its range.
constexpr int kHalfExponent = 14;
constexpr int kSummedExponent = 38;
constexpr int kPointwiseExponent = 118;
// So many lost terms pass the bound on a sum in half precision.
constexpr std::int64_t kFewestLostTerms = 256;

enum class Magnitude : std::uint8_t {
  kLarge,
  kOutliers,
  kMixed,
  kTiny,
  kLargeMean,
  kFullMantissa,
  kOrdinary,
};

struct MagnitudePlan {
  Magnitude magnitude = Magnitude::kOrdinary;
  int exponent = 0;
  double sign = 0;  // 0 keeps each value's own.
};

bool takes_magnitudes(const Problem& problem, std::size_t index) {
  const ValueRule& rule = problem.rules[index];
  const ArgumentSpec& spec = problem.spec_of(index);
  const DType dtype = problem.call.tensors[index].dtype;
  return is_inexact(dtype) && element_bytes(dtype) > 1 && !rule.links_elements() &&
         rule.choices.empty() && !rule.example && !rule.padding && spec.derived_from.empty() &&
         spec.role != Role::kOutput;
}

std::vector<std::size_t> free_tensors(const Problem& problem) {
  std::vector<std::size_t> free;
  for (std::size_t i = 0; i < problem.call.tensors.size(); ++i) {
    if (takes_magnitudes(problem, i) && !problem.call.tensors[i].values->empty()) free.push_back(i);
  }
  return free;
}

// A builder was written for ordinary values, and converting a large float to an integer is
// undefined.
bool allows_magnitudes(const Problem& problem) {
  const Call& call = problem.call;
  for (const Argument& argument : call.arguments) {
    const std::optional<DType> named = dtype_named_by(argument.value);
    if (named && !is_inexact(*named) && problem.op->has_native_reference()) return false;
  }
  for (std::size_t i = 0; problem.op->has_native_reference() && i < call.tensors.size(); ++i) {
    if (problem.spec_of(i).role == Role::kInOut && !is_inexact(call.tensors[i].dtype)) return false;
  }
  return std::ranges::none_of(problem.op->arguments, &ArgumentSpec::is_built);
}

double moved(double value, const MagnitudePlan& plan, bool is_outlier, ChoiceSource& choices) {
  const double signed_value = plan.sign == 0 ? value : plan.sign * std::abs(value);
  switch (plan.magnitude) {
    case Magnitude::kLarge:
      return std::ldexp(signed_value, plan.exponent);
    case Magnitude::kOutliers:
      return is_outlier ? std::ldexp(signed_value, plan.exponent) : signed_value;
    case Magnitude::kMixed:
      return std::ldexp(signed_value, static_cast<int>(choices.below(plan.exponent + 1)));
    case Magnitude::kTiny:
      return std::ldexp(signed_value, -plan.exponent);
    case Magnitude::kLargeMean:
      return value + std::ldexp(plan.sign < 0 ? -1.25 : 1.25, plan.exponent);
    case Magnitude::kFullMantissa:
      return signed_value *
             (1 + 0x1p-60 * static_cast<double>(choices.between(1LL << 51, 1LL << 52)));
    case Magnitude::kOrdinary:
      break;
  }
  return signed_value;
}

void apply_plan(const MagnitudePlan& plan, const ValueRule& rule, Tensor& tensor,
                ChoiceSource& choices) {
  const DType part = real_dtype(tensor.dtype);
  const std::int64_t bytes = element_bytes(part);
  auto values = std::make_shared<Bytes>(*tensor.values);
  const std::int64_t count = std::ssize(*values) / bytes;
  // Two such overflow when added, but one can still be scaled by log2(e).
  const double highest = 0.625 * info(part).highest;
  // The first term weighs on a running sum from the start.
  const std::int64_t first = choices.percent(40) ? 0 : choices.below(count);
  const std::int64_t period = choices.percent(50) ? count : choices.between(2, count / 2 + 2);
  for (std::int64_t i = 0; i < count; ++i) {
    std::byte* element = values->data() + i * bytes;
    const double own = read_number(part, element).real();
    double value = moved(
        own, plan, plan.magnitude == Magnitude::kOutliers && (i - first) % period == 0, choices);
    // Many kernels compute float64 in float32, which must tell these values apart.
    if (plan.magnitude != Magnitude::kFullMantissa) value = static_cast<float>(value);
    write_number(part, element, std::clamp(value, -highest, highest));
    value = read_number(part, element).real();
    if (value < rule.min.value_or(value) || value > rule.max.value_or(value) ||
        (rule.nonzero && value == 0))
      write_number(part, element, own);
  }
  tensor.values = std::move(values);
}

// Gives each element that size, times a factor a little above 1, so that few terms are equal.
void set_sizes(const ValueRule& rule, Tensor& tensor, ChoiceSource& choices,
               const std::function<double(std::int64_t position)>& size_at) {
  ValueWriter writer(tensor);
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    const double value = size_at(i) * (1 + static_cast<double>(choices.below(80)) / 1024);
    if (value >= 1.01 * rule.min.value_or(0) && 1.01 * value <= rule.max.value_or(INFINITY))
      writer.set(i, value);
  }
}

// Along one long dim, a first term is followed by some that are just under half its last place,
// which a narrow accumulator rounds away. They lie as far apart as their number allows, with next
// to nothing between, so that no block of the kernel's holds two. False if no dim is long enough.
bool put_head_first(Problem& problem, const std::vector<std::size_t>& free, ChoiceSource& choices) {
  std::vector<std::pair<std::size_t, int>> long_dims;
  for (const std::size_t i : free) {
    const Layout& layout = problem.call.tensors[i].layout;
    for (int dim = 0; dim < layout.rank(); ++dim) {
      if (layout.sizes[dim] >= kFewestLostTerms) long_dims.emplace_back(i, dim);
    }
  }
  if (long_dims.empty()) return false;
  const auto [leader, dim] = choices.pick(long_dims);
  Tensor& tensor = problem.call.tensors[leader];
  const std::int64_t length = tensor.layout.sizes[dim];
  const std::int64_t stride = tensor.layout.strides[dim];
  const std::int64_t terms = std::min(length, kFewestLostTerms * choices.pick({1, 1, 1, 4}));
  const auto gap = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(length / terms));
  const int precision = std::min(info(tensor.dtype).precision, info(DType::kFloat16).precision);
  const double tail = std::ldexp(0.8, -precision);
  // The kernel may add squares.
  const double power = choices.percent(20) ? 0.5 : 1;
  const double head = problem.rules[leader].max ? 0.5 : power == 1 ? 256 : 16;
  set_sizes(problem.rules[leader], tensor, choices, [&](std::int64_t position) {
    const std::int64_t place = position / stride % length;
    const double between = tail / static_cast<double>(32 * gap);
    return head * std::pow(place == 0 ? 1 : place % gap == 0 ? tail : between, power);
  });
  for (const std::size_t i : free) {
    if (i != leader)
      set_sizes(problem.rules[i], problem.call.tensors[i], choices, [](std::int64_t) { return 1; });
  }
  return true;
}

int draw_exponent(const Problem& problem, Magnitude magnitude, ChoiceSource& choices) {
  int precision = info(DType::kFloat32).precision;
  int most = problem.op->schema.pointwise ? kPointwiseExponent : kSummedExponent;
  for (const Tensor& tensor : problem.call.tensors) {
    if (!is_inexact(tensor.dtype) || element_bytes(tensor.dtype) == 1) continue;
    precision = std::min(precision, info(tensor.dtype).precision);
    if (real_dtype(tensor.dtype) == DType::kFloat16) most = kHalfExponent;
  }
  const auto between = [&](int low, int high) {
    return static_cast<int>(choices.between(low, high));
  };
  if (magnitude == Magnitude::kLargeMean) return between(precision / 2, precision - 2);
  if (magnitude == Magnitude::kTiny) return between(8, std::min(most + 2, kSummedExponent));
  // Most overflows start below 2^16: those of float16, and those of exp.
  return choices.percent(40) ? between(kHalfExponent - 2, most) : between(2, kHalfExponent);
}

}  // namespace

void draw_magnitudes(Problem& problem, ChoiceSource& choices) {
  if (!allows_magnitudes(problem)) return;
  const auto magnitude = static_cast<Magnitude>(choices.weighted({34, 12, 8, 14, 14, 12, 6}));
  const double sign =
      magnitude == Magnitude::kOrdinary ? choices.pick({1, -1}) : choices.pick({0, 0, 0, 1, 1, -1});
  const MagnitudePlan plan{magnitude, draw_exponent(problem, magnitude, choices), sign};
  std::vector<std::size_t> free = free_tensors(problem);
  // With all operands large, the true result is often out of range too.
  std::size_t chosen = free.size();
  if (free.size() > 1 && choices.percent(65)) {
    if (choices.percent(70)) choices.shuffle(free);
    chosen = free.size() > 2 && choices.percent(30) ? 2 : 1;
  }
  // Small others bring it back into range, and flatten the weights of a softmax.
  const MagnitudePlan rest{Magnitude::kTiny, choices.pick({0, 0, 0, 4, 8}), 0};
  for (std::size_t i = 0; i < (rest.exponent == 0 ? chosen : free.size()); ++i)
    apply_plan(i < chosen ? plan : rest, problem.rules[free[i]], problem.call.tensors[free[i]],
               choices);
}

void draw_terms_of_long_sum(Problem& problem, bool may_be_extreme, ChoiceSource& choices) {
  std::vector<std::size_t> free = free_tensors(problem);
  choices.shuffle(free);
  enum Lead : std::uint8_t { kAlike, kLarge, kHead };
  const int lead =
      may_be_extreme && allows_magnitudes(problem) ? choices.weighted({25, 15, 60}) : kAlike;
  if (lead == kHead && put_head_first(problem, free, choices)) return;
  // Small terms keep the true sum within float16.
  const MagnitudePlan small{Magnitude::kTiny, choices.pick({lead == kLarge ? 5 : 0, 0, 2, 5}), 1};
  const MagnitudePlan large{Magnitude::kLarge, choices.pick({6, 9, 12}), 1};
  for (const std::size_t i : free) {
    apply_plan(i == free[0] && lead == kLarge ? large : small, problem.rules[i],
               problem.call.tensors[i], choices);
  }
}

}  // namespace layoutfuzz
