#include "oracles/compare/error_bound.h"

#include <algorithm>
#include <cmath>

namespace layoutfuzz {
namespace {

constexpr double kFloat32Unit = 0x1p-24;
constexpr double kTf32Unit = 0x1p-11;
// Fast approximations lose several bits, and many kernels compute float64 in float32.
constexpr double kCarelessUnit = 0x1p-16;
// The product of a drawn value and the difference of two.
constexpr double kLargestTerm = 32;
// What cancellation can leave of the generated values, even under a square root.
constexpr double kLargestResidue = 0x1p-5;
// So many terms may be added in half precision, as atomics and split reductions do. A longer sum
// needs a float32 accumulator.
constexpr double kShortSum = 64;

double unit_of(DType dtype) {
  return is_inexact(dtype) ? std::ldexp(1.0, -info(dtype).precision) : 0;
}
double magnitude(Number number) {
  return number.imag() == 0 ? std::abs(number.real()) : std::abs(number);
}

double largest_magnitude(const Result& result) {
  double largest = 0;
  for (std::int64_t i = 0; i < result.numel(); ++i) {
    if (is_finite(result.at(i))) largest = std::max(largest, magnitude(result.at(i)));
  }
  return largest;
}

// Whether elements share addresses, or neighbours along some dim are often equal.
bool repeats_values(const Tensor& tensor) {
  if (tensor.layout.may_overlap()) return true;
  const std::int64_t count = tensor.layout.numel();
  std::int64_t step = count;
  for (const std::int64_t size : tensor.layout.sizes) {
    if (size == 0) break;
    step /= size;
    std::int64_t equal = 0;
    for (std::int64_t i = 0; i < count; ++i)
      equal += i / step % size > 0 && tensor.at(i) == tensor.at(i - step) ? 1 : 0;
    if (5 * equal > count) return true;
  }
  return false;
}

}  // namespace

ErrorBound::ErrorBound(const Comparison& comparison, std::size_t result)
    : comparison_(comparison), result_(result), type_(info(comparison.expected[result].dtype)) {
  const Result& expected = comparison.expected[result];
  for (const Tolerance& tolerance : comparison.tolerances) {
    if (tolerance.dtype ? tolerance.dtype == expected.dtype : is_inexact(expected.dtype))
      own_ = &tolerance;
  }
  storage_unit_ = own_unit_ = unit_of(expected.dtype);
  std::int64_t terms = 1;
  for (const Tensor& tensor : comparison.call.tensors) {
    storage_unit_ = std::max(storage_unit_, unit_of(tensor.dtype));
    if (comparison.op.schema.pointwise) continue;
    terms = std::max(terms, tensor.layout.numel() / std::max<std::int64_t>(expected.numel(), 1));
    for (const std::int64_t size : tensor.layout.sizes) terms = std::max(terms, size);
  }
  growth_ = std::sqrt(static_cast<double>(terms));
  sum_unit_ = std::min(storage_unit_, kFloat32Unit);
  if (comparison.op.arithmetic == Arithmetic::kMatmul && comparison.allow_tf32 &&
      storage_unit_ == kFloat32Unit) {
    storage_unit_ = kTf32Unit;
  }
  const auto is_matrix = [](const Tensor& x) { return is_inexact(x.dtype) && x.layout.rank() > 1; };
  const bool may_multiply = comparison.op.arithmetic == Arithmetic::kMatmul ||
                            (comparison.allow_tf32 && !comparison.op.has_native_reference() &&
                             std::ranges::count_if(comparison.call.tensors, is_matrix) > 1);
  if (may_multiply && storage_unit_ == kFloat32Unit) tf32_unit_ = kTf32Unit;
}

bool ErrorBound::is_rounded() const {
  return comparison_.op.arithmetic != Arithmetic::kExact &&
         comparison_.op.arithmetic != Arithmetic::kMeasured;
}

ErrorBound::Bounds ErrorBound::own_bounds(Number expected) const {
  const double allowed = own_->absolute + own_->relative * magnitude(expected);
  return {expected, allowed, allowed};
}

ErrorBound::Bounds ErrorBound::bounds_at(std::int64_t position, Number expected) {
  // Selecting and copying need no tolerance; passing float64 through float32 is still rounding.
  if (comparison_.op.arithmetic == Arithmetic::kExact) {
    return {
        expected, 0,
        2 * std::max(storage_unit_, kFloat32Unit) * magnitude(expected) + type_.smallest_normal};
  }
  if (comparison_.op.arithmetic == Arithmetic::kMeasured) {
    const double unit = unit_of(comparison_.expected[result_].dtype);
    const double rounding = 4 * unit * magnitude(expected) + noise_at(position);
    return {expected, 2 * rounding + type_.smallest_normal, 6 * rounding + type_.smallest_normal};
  }
  const Conditioning& conditioning = comparison_.conditioning();
  const bool known = is_known(conditioning);
  const Number exact = known ? conditioning.exact[result_].at(position) : expected;
  // Without the conditioning, assume inputs of the generated size that cancel.
  const double scale =
      magnitude(exact) + (known ? conditioning.sensitivity[result_][position] : 4 * growth_);
  const double native_error = is_finite(expected - exact) ? magnitude(expected - exact) : 0;
  const double tight = (4 * storage_unit_ + 8 * sum_unit_ * growth_) * scale + 2 * native_error +
                       type_.smallest_normal;
  const double careless = std::max({storage_unit_, kCarelessUnit, tf32_unit_});
  const double short_growth = std::min(growth_, std::sqrt(kShortSum));
  const double sum = std::max(storage_unit_ * short_growth, kFloat32Unit * growth_);
  const double gross = 2 * tight + (4 * careless + sum) * scale;
  return {exact, tight, gross, scale - magnitude(exact)};
}

// It is relative to 1, the size of ordinary values, unless all the results of a long reduction are
// smaller, or the inputs are extreme.
double ErrorBound::floor_at(std::int64_t position) {
  const Conditioning& conditioning = comparison_.conditioning();
  const auto reach = [&] { return conditioning.reach ? conditioning.reach(result_, position) : 1; };
  double size = 1;
  double careless = kCarelessUnit;
  if (conditioning.has_extreme_inputs) {
    size = reach();
    careless *= 4 * std::max(1.0, size);
  } else if (growth_ * growth_ > kShortSum) {
    if (!largest_result_) largest_result_ = largest_magnitude(comparison_.expected[result_]);
    size = *largest_result_ >= 1 ? 1 : std::clamp(reach(), *largest_result_, 1.0);
    careless *= std::min(1.0, kShortSum * size);
  }
  const double gain = conditioning.gain ? conditioning.gain(result_, position) : 1;
  if (gain > 1) size = std::max(size, gain);
  return std::max({4 * storage_unit_ * size, careless, 64 * kFloat32Unit * gain});
}

// The roundings of varied terms cancel, and grow as the square root of their number. Equal terms
// all round the same way, and so do small ones after a large one.
double ErrorBound::drift(const Bounds& bounds) {
  const auto repeats = [&](const Tensor& tensor) {
    return is_inexact(tensor.dtype) &&
           comparison_.op.arguments[tensor.argument].role != Role::kOutput &&
           repeats_values(tensor);
  };
  if (growth_ == 1) return 0;
  if (!has_repeats_) has_repeats_ = std::ranges::any_of(comparison_.call.tensors, repeats);
  if (!*has_repeats_ && !comparison_.conditioning().has_extreme_inputs) return 0;
  const double terms = growth_ * growth_;
  const double short_terms = std::min(terms, kShortSum);
  // TF32 rounds the factors, not the sum.
  const double lost = std::max(own_unit_ * short_terms, kFloat32Unit * terms) / 2;
  // Runs of equal terms carry a partial sum far from the result, and half precision then loses
  // them.
  const double runs = *has_repeats_ && own_unit_ > kFloat32Unit ? std::sqrt(short_terms) : 1;
  return std::min(lost, 1.0) * (magnitude(bounds.exact) + runs * bounds.movement);
}

double ErrorBound::jump_at(std::int64_t position) const {
  const Conditioning& conditioning = comparison_.conditioning();
  if (!conditioning.has_extreme_inputs || !conditioning.spread) return 0;
  const double step = 8 * std::max({storage_unit_, kFloat32Unit, tf32_unit_});
  return 2 * conditioning.spread(result_, position, std::min(step, 0x1p-4));
}

// A softmax takes the largest score from each, and the two need not be rounded alike: a fused
// multiply-add skips one rounding. Where it is saturated, the reference does not show how large the
// scores are, but the inputs that make them do.
bool ErrorBound::is_lost_in_exponent(std::int64_t position, double error) const {
  constexpr double kMostGrowth = 16;      // Of a score, over a head of 256.
  constexpr double kLargestExponent = 8;  // Then a weight leaves the range of float16.
  const Conditioning& conditioning = comparison_.conditioning();
  if (comparison_.op.schema.pointwise || !conditioning.has_extreme_inputs ||
      !conditioning.saturation)
    return false;
  const double shift = 2 * kFloat32Unit * std::min(growth_, kMostGrowth) *
                       conditioning.saturation(result_, position);
  return shift > kLargestExponent ||
         error <= std::expm1(shift) * conditioning.reach(result_, position);
}

Agreement ErrorBound::judge(std::int64_t position, Number actual, Number expected) {
  const bool is_measured = comparison_.op.arithmetic == Arithmetic::kMeasured;
  // On the edge of overflow, rounding decides whether a result is a number at all.
  if (is_measured && own_ == nullptr && std::isinf(noise_at(position))) return Agreement::kNumerics;
  if (!is_finite(expected)) return Agreement::kNonFinite;
  if (own_ != nullptr) {
    if (magnitude(actual - expected) <= own_bounds(expected).tight) return Agreement::kAgrees;
    // It was written for ordinary values, and large ones cancel by more.
    if (!is_rounded() || !comparison_.conditioning().has_extreme_inputs) return Agreement::kWrong;
  } else if (comparison_.op.arithmetic != Arithmetic::kExact &&
             magnitude(actual - expected) <= 4 * own_unit_ * magnitude(expected)) {
    return Agreement::kAgrees;
  }
  // This much is within the tight bound whatever the conditioning, which is costly to measure.
  if (own_ == nullptr && is_rounded() &&
      magnitude(actual - expected) <= 8 * sum_unit_ * growth_ * magnitude(expected))
    return Agreement::kAgrees;
  const Bounds bounds = bounds_at(position, expected);
  const double error = magnitude(actual - bounds.exact);
  if (error <= bounds.tight) return own_ == nullptr ? Agreement::kAgrees : Agreement::kNumerics;
  if (error <= bounds.gross) return Agreement::kNumerics;
  if (is_rounded() && std::isfinite(error)) {
    const double gross = bounds.gross + floor_at(position);
    if (error <= gross || error <= gross + drift(bounds)) return Agreement::kNumerics;
    // A one-pass variance cancels squares, and errs where the function itself is flat.
    const auto& curvature = comparison_.conditioning().curvature;
    if (!comparison_.op.schema.pointwise && error < kLargestResidue && curvature &&
        error <= gross + curvature(result_, position))
      return Agreement::kNumerics;
    if (error <= gross + jump_at(position)) return Agreement::kNumerics;
  }
  if (is_rounded() && is_lost_in_exponent(position, error - bounds.gross))
    return Agreement::kNumerics;
  return judge_range(position, actual, expected, bounds);
}

// An overflow on the way is the kernel's fault where the reference is far from one itself.
Agreement ErrorBound::judge_range(std::int64_t position, Number actual, Number expected,
                                  const Bounds& bounds) {
  if (!std::isfinite(bounds.gross)) return Agreement::kNonFinite;
  const double range = std::min(type_.highest, info(DType::kFloat32).highest);
  const bool may_overflow =
      !is_finite(actual) && magnitude(expected) > (range > 1e5 ? std::sqrt(range) : range / 16);
  const bool sum_may_overflow =
      std::isinf(actual.real()) && growth_ * growth_ * kLargestTerm > range;
  if (!is_rounded()) {
    const bool is_measured = comparison_.op.arithmetic == Arithmetic::kMeasured;
    const bool is_past_float32 = !is_finite(actual) && magnitude(expected) > range;
    return is_past_float32 || (is_measured && (may_overflow || sum_may_overflow))
               ? Agreement::kNonFinite
               : Agreement::kWrong;
  }
  const Conditioning& conditioning = comparison_.conditioning();
  if (!conditioning.has_extreme_inputs && !may_overflow && !sum_may_overflow)
    return Agreement::kWrong;
  // Terms that cancel may be out of range themselves, and float64 may be computed in float32.
  const bool has_terms_in_range =
      magnitude(expected) <= range / (range > 1e5 ? 16 : 1) &&
      (!is_known(conditioning) || conditioning.sensitivity[result_][position] < 0.7 * range);
  return has_terms_in_range && conditioning.has_headroom &&
                 conditioning.has_headroom(result_, position)
             ? Agreement::kWrong
             : Agreement::kNonFinite;
}

// A quantiser rounds a quotient to an integer. Where that lies on a step, either side is right.
Agreement ErrorBound::judge_integer(std::int64_t position, Number actual, Number expected) {
  const double error = magnitude(actual - expected);
  if (own_ != nullptr)
    return error <= own_bounds(expected).tight ? Agreement::kAgrees : Agreement::kWrong;
  // A tie or a step that rounding decides: an index may then be anywhere, and an amount is near.
  if (comparison_.op.arithmetic == Arithmetic::kMeasured)
    return noise_at(position) > 0 && (error <= 2 * noise_at(position) || type_.bytes > 1)
               ? Agreement::kNumerics
               : Agreement::kWrong;
  // The step is wider than 1 where the quotient is large.
  if (storage_unit_ != 0 && is_rounded() && error < jump_at(position)) return Agreement::kNumerics;
  // ATen's integer results are counts, indices and exact conversions.
  if (error != 1 || storage_unit_ == 0 || comparison_.op.has_native_reference() ||
      comparison_.op.arithmetic == Arithmetic::kExact)
    return Agreement::kWrong;
  const Conditioning& conditioning = comparison_.conditioning();
  if (!is_known(conditioning)) return Agreement::kWrong;
  const bool is_on_step =
      conditioning.exact[result_].at(position) == actual ||
      conditioning.sensitivity[result_][position] > 0 ||
      (storage_unit_ > kFloat32Unit && conditioning.curvature(result_, position) > 0) ||
      // A reference that computes in float32 may round the smallest perturbations away.
      (conditioning.spread && conditioning.spread(result_, position, kCarelessUnit) > 0);
  return is_on_step ? Agreement::kNumerics : Agreement::kWrong;
}

double ErrorBound::noise_at(std::int64_t position) const {
  const auto& noise = comparison_.conditioning().noise;
  return result_ < noise.size() && position < std::ssize(noise[result_]) ? noise[result_][position]
                                                                         : 0;
}

bool ErrorBound::is_known(const Conditioning& conditioning) const {
  return result_ < conditioning.exact.size() && conditioning.exact[result_].defined &&
         conditioning.exact[result_].sizes == comparison_.expected[result_].sizes;
}

// A stable factorisation is exact for a matrix that lies some roundings for each row from its
// input, relative to the norm. An invariant that should be zero is measured against 1.
NormwiseBound ErrorBound::for_invariant(const Result& expected) const {
  const double largest = largest_magnitude(expected);
  const double scale = largest > 0 ? largest : 1;
  if (own_ != nullptr) return {own_bounds(scale).tight, own_bounds(scale).gross};
  const auto side = static_cast<double>(expected.sizes.back());
  const double tight = (4 * storage_unit_ + 16 * sum_unit_ * side) * scale;
  return {tight, 2 * tight + 4 * std::max({storage_unit_, kCarelessUnit, tf32_unit_}) * scale};
}

double ErrorBound::largest(const Result& expected) {
  double most = 0;
  for (std::int64_t i = 0; (is_inexact(expected.dtype) || own_ != nullptr) && i < expected.numel();
       ++i) {
    if (!is_finite(expected.at(i))) continue;
    const double gross =
        own_ != nullptr ? own_bounds(expected.at(i)).gross
                        : bounds_at(i, expected.at(i)).gross + (is_rounded() ? floor_at(i) : 0);
    if (std::isfinite(gross)) most = std::max(most, gross);
  }
  return most;
}

}  // namespace layoutfuzz
