#include "oracles/compare/conditioning.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "generators/case/choice_source.h"
#include "generators/case/contents.h"
#include "oracles/compare/results.h"
#include "oracles/compare/widening.h"

namespace layoutfuzz {
namespace {

constexpr int kPerturbations = 3;
// A perturbation can cancel by chance, and in half precision the bound has no slack for that.
constexpr int kNarrowPerturbations = 12;
// Small enough to stay linear, and far above float64's own rounding.
constexpr double kPerturbation = 0x1p-22;
constexpr double kCurvatureStep = 0x1p-8;
constexpr std::size_t kDirections = 6;
constexpr double kHeadroom = 4;

// A degree or a label in a floating dtype is never rounded, and moving it would excuse any result.
bool holds_whole_choices(const Operator& op, const Tensor& tensor) {
  if (op.arguments[tensor.argument].choices.is_none()) return false;
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    if (tensor.at(i) != std::trunc(tensor.at(i).real())) return false;
  }
  return true;
}

template <class Change>
void change_parts(Tensor& tensor, Change change) {
  const DType part = real_dtype(tensor.dtype);
  auto values = std::make_shared<Bytes>(*tensor.values);
  for (std::size_t at = 0; at < values->size(); at += element_bytes(part)) {
    const double own = read_number(part, values->data() + at).real();
    const double highest = std::max(info(part).highest, std::abs(own));
    const double changed = change(own);
    write_number(part, values->data() + at,
                 std::isfinite(own) ? std::clamp(changed, -highest, highest) : changed);
  }
  tensor.values = std::move(values);
}

Call perturbed(const Operator& op, Call call, ChoiceSource& choices, double step) {
  for (Tensor& tensor : call.tensors) {
    if (!is_inexact(tensor.dtype) || holds_whole_choices(op, tensor)) continue;
    change_parts(tensor, [&](double value) {
      const double size = 0.5 + static_cast<double>(choices.below(1024)) / 2048;
      return value * (1 + (choices.percent(50) ? size : -size) * step);
    });
  }
  return call;
}

// The runs behind the answers that are computed on first use.
class Neighbours {
 public:
  Neighbours(const Operator& op, Call call, Results expected, RunReference run)
      : op_(op), call_(std::move(call)), expected_(std::move(expected)), run_(std::move(run)) {
    exact_ = run_(wide_);
    if (exact_.empty()) wide_ = call_;
  }

  const Results& exact() const { return exact_; }
  Results run_perturbed(ChoiceSource& choices, double step) const {
    return run_(perturbed(op_, wide_, choices, step));
  }

  double curvature(std::size_t result, std::int64_t position) {
    const std::vector<Results>& sides = either_side(kCurvatureStep);
    double most = 0;
    for (std::size_t run = 0; run < sides.size(); run += 2) {
      const Number second = at(sides[run], result, position) +
                            at(sides[run + 1], result, position) -
                            2.0 * at(exact_, result, position);
      if (is_finite(second)) most = std::max(most, std::abs(second));
    }
    return most;
  }

  double spread(std::size_t result, std::int64_t position, double step) {
    const Number own = at(exact_.empty() ? expected_ : exact_, result, position);
    double most = 0;
    for (const Results& side : either_side(step)) {
      const double shift = std::abs(at(side, result, position) - own);
      most = std::isnan(shift) ? INFINITY : std::max(most, shift);
    }
    return most;
  }

  double reach(std::size_t result, std::int64_t position) {
    for (const double sign : {1, -1}) {
      if (of_one_sign_.size() == 2) break;
      Call call = wide_;
      change_free_floats(op_, call, [&](const Tensor& tensor, double value) {
        return is_bounded(tensor) ? value : std::copysign(value, sign);
      });
      of_one_sign_.push_back(run_(call));
    }
    double most = std::abs(at(expected_, result, position));
    for (const Results& other : of_one_sign_) {
      if (const Number value = at(other, result, position); is_finite(value))
        most = std::max(most, std::abs(value));
    }
    return most;
  }

  double gain(std::size_t result, std::int64_t position) {
    const Number own = at(exact_.empty() ? expected_ : exact_, result, position);
    double product = 1;
    for (const auto& [largest, results] : with_one_halved()) {
      // Of a result that has cancelled to nothing, any large input may be a factor.
      if (std::abs(2.0 * at(results, result, position) - own) < std::abs(own) / 64 ||
          (own == 0.0 && largest > kLargestOrdinary))
        product *= largest;
    }
    return product;
  }

  double saturation(std::size_t result, std::int64_t position) {
    const Number own = at(exact_.empty() ? expected_ : exact_, result, position);
    std::vector<double> factors{1, 1};
    for (const auto& [largest, results] : with_one_halved()) {
      if (std::abs(at(results, result, position) - own) <= std::abs(own) / 64)
        factors.push_back(largest);
    }
    std::ranges::sort(factors, std::greater());
    return factors[0] * factors[1];
  }

  bool has_headroom(std::size_t result, std::int64_t position) {
    if (!further_) {
      const Call call = further_out();
      further_ = {run_(call), exact_.empty() ? Results() : run_(widened(call, DType::kFloat64))};
      // A result that is out of range spoils whatever a kernel computes from it.
      is_in_range_ = op_.schema.pointwise || is_all_finite(expected_);
    }
    const auto is_right = [&](const Results& own, const Results& exact) {
      const Number value = at(own, result, position);
      const Number truth = exact_.empty() ? value : at(exact, result, position);
      return is_finite(value) && is_finite(truth) &&
             std::abs(value - truth) <= std::abs(truth) / 4 + kPerturbation;
    };
    return is_in_range_ && is_right(expected_, exact_) &&
           is_right(further_->first, further_->second);
  }

 private:
  // NaN where that run has no such element.
  Number at(const Results& results, std::size_t result, std::int64_t position) const {
    const bool is_comparable = result < results.size() &&
                               results[result].sizes == expected_[result].sizes &&
                               position < results[result].numel();
    return is_comparable ? results[result].at(position) : NAN;
  }

  bool is_bounded(const Tensor& tensor) const {
    return op_.arguments[tensor.argument].is_bounded();
  }

  // For each input whose magnitude is above 1: that, and the results.
  const std::vector<std::pair<double, Results>>& with_one_halved() {
    if (with_one_halved_) return *with_one_halved_;
    auto& runs = with_one_halved_.emplace();
    for (std::size_t i = 0; i < wide_.tensors.size(); ++i) {
      const double largest = largest_finite(wide_.tensors[i]);
      if (largest <= 1 || op_.arguments[wide_.tensors[i].argument].role == Role::kOutput) continue;
      Call call = wide_;
      change_free_floats(op_, call, [&](const Tensor& tensor, double value) {
        return &tensor == &call.tensors[i] && !is_bounded(tensor) ? value / 2 : value;
      });
      runs.emplace_back(largest, run_(call));
    }
    return runs;
  }

  // In pairs of opposite steps.
  const std::vector<Results>& either_side(double step) {
    std::vector<Results>& sides = either_side_[step];
    for (std::size_t run = sides.size(); run < 2 * kDirections; ++run) {
      ChoiceSource choices(run / 2);
      sides.push_back(run_perturbed(choices, run % 2 == 0 ? step : -step));
    }
    return sides;
  }

  // Ordinary inputs count as large where no others are extreme, as in a sum that overflows.
  Call further_out() const {
    const bool has_extreme = std::ranges::any_of(call_.tensors, has_extreme_floats);
    std::map<const Bytes*, double> factors;
    for (const Tensor& tensor : call_.tensors) {
      const ArgumentSpec& spec = op_.arguments[tensor.argument];
      const bool grows = (has_large_floats(tensor) || !has_extreme) && spec.max.is_none();
      const bool shrinks = has_tiny_floats(tensor) && spec.min.is_none();
      factors[tensor.values.get()] = grows ? kHeadroom : shrinks ? 1 / kHeadroom : 1;
    }
    Call call = call_;
    change_free_floats(op_, call, [&](const Tensor& tensor, double value) {
      return value * factors.at(tensor.values.get());
    });
    return call;
  }

  const Operator& op_;
  Call call_;
  Call wide_ = widened(call_, DType::kFloat64);  // The call itself, if that does not run.
  Results expected_;
  RunReference run_;
  Results exact_;
  std::map<double, std::vector<Results>> either_side_;  // By step.
  std::vector<Results> of_one_sign_;
  std::optional<std::vector<std::pair<double, Results>>> with_one_halved_;
  std::optional<std::pair<Results, Results>> further_;  // In the call's dtypes, and in float64.
  bool is_in_range_ = false;
};

void add_sensitivity(const Results& moved, Conditioning& conditioning) {
  for (std::size_t index = 0; index < std::min(moved.size(), conditioning.exact.size()); ++index) {
    const Result& exact = conditioning.exact[index];
    if (moved[index].values.size() != exact.values.size()) continue;
    const std::int64_t count = exact.numel();
    for (std::int64_t i = 0; i < count; ++i) {
      const Number change = moved[index].at(i) - exact.at(i);
      const double shift =
          (change.imag() == 0 ? std::abs(change.real()) : std::abs(change)) / kPerturbation;
      float& sensitivity = conditioning.sensitivity[index][i];
      // NaN means that the input lies on the edge of the domain.
      sensitivity = std::isnan(shift) ? INFINITY : std::max(sensitivity, static_cast<float>(shift));
    }
  }
}

}  // namespace

void change_free_floats(const Operator& op, Call& call,
                        const std::function<double(const Tensor&, double)>& change) {
  for (Tensor& tensor : call.tensors) {
    const ArgumentSpec& spec = op.arguments[tensor.argument];
    if (is_inexact(tensor.dtype) && spec.choices.is_none() && spec.values.is_none() &&
        spec.derived_from.empty() && !spec.example && !spec.sorted)
      change_parts(tensor, [&](double value) { return change(tensor, value); });
  }
}

Conditioning measure_conditioning(const Operator& op, const Call& call, const Results& expected,
                                  const RunReference& run) {
  const auto near = std::make_shared<Neighbours>(op, call, expected, run);
  Conditioning conditioning{
      .exact = near->exact(),
      .has_extreme_inputs = std::ranges::any_of(call.tensors, has_extreme_floats),
      .curvature = std::bind_front(&Neighbours::curvature, near),
      .reach = std::bind_front(&Neighbours::reach, near),
      .gain = std::bind_front(&Neighbours::gain, near),
      .saturation = std::bind_front(&Neighbours::saturation, near),
      .spread = std::bind_front(&Neighbours::spread, near),
      .has_headroom = std::bind_front(&Neighbours::has_headroom, near)};
  for (const Result& result : conditioning.exact)
    conditioning.sensitivity.emplace_back(result.numel());
  ChoiceSource choices(1);
  const int rounds =
      std::ranges::any_of(call.tensors, is_narrow) ? kNarrowPerturbations : kPerturbations;
  for (int round = 0; round <= rounds && !conditioning.exact.empty(); ++round) {
    // The last mirrors the first, so that an input at a jump is moved to both sides of it.
    const bool mirrors = round == rounds;
    if (mirrors) choices = ChoiceSource(1);
    add_sensitivity(near->run_perturbed(choices, mirrors ? -kPerturbation : kPerturbation),
                    conditioning);
  }
  return conditioning;
}

}  // namespace layoutfuzz
