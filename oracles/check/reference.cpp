#include "oracles/check/reference.h"

#include <algorithm>
#include <cmath>

#include "generators/case/choice_source.h"
#include "oracles/compare/rounding_noise.h"

namespace layoutfuzz {
namespace {

constexpr int kPerturbations = 3;
// A perturbation can cancel by chance, and in half precision the bound has no slack for that.
constexpr int kNarrowPerturbations = 12;
// Small enough to stay linear, and far above float64's own rounding.
constexpr double kPerturbation = 0x1p-22;
constexpr double kCurvatureStep = 0x1p-8;
constexpr std::size_t kCurvatureDirections = 6;

bool is_narrow(const Tensor& tensor) {
  return is_inexact(tensor.dtype) && info(tensor.dtype).precision < 24;
}

// Every floating tensor and dtype argument narrower than `real`, in that precision.
Call widened(Call call, DType real) {
  const auto wider = [&](DType dtype) {
    if (!is_inexact(dtype) || info(dtype).precision >= info(real).precision) return dtype;
    return !is_complex(dtype)        ? real
           : real == DType::kFloat64 ? DType::kComplex128
                                     : DType::kComplex64;
  };
  for (Tensor& tensor : call.tensors) retype_tensor(tensor, wider(tensor.dtype));
  for (Argument& argument : call.arguments) {
    const auto dtype =
        argument.value.is<std::string>() ? find_dtype(argument.value.text()) : std::nullopt;
    if (dtype) argument.value = name_of(wider(*dtype));
    if (argument.name == "half_to_float") argument.value = false;  // It demands float16.
  }
  fit_storages(call);
  return call;
}

// A degree or a label in a floating dtype is never rounded, and moving it would excuse any result.
bool holds_whole_choices(const Operator& op, const Tensor& tensor) {
  if (op.arguments[tensor.argument].choices.is_none()) return false;
  for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
    if (tensor.at(i) != std::trunc(tensor.at(i).real())) return false;
  }
  return true;
}

Call perturbed(const Operator& op, Call call, ChoiceSource& choices, double step) {
  for (Tensor& tensor : call.tensors) {
    if (!is_inexact(tensor.dtype) || holds_whole_choices(op, tensor)) continue;
    auto values = std::make_shared<Bytes>(*tensor.values);
    auto* parts = reinterpret_cast<double*>(values->data());
    for (std::size_t i = 0; i < values->size() / sizeof(double); ++i) {
      const double size = 0.5 + static_cast<double>(choices.below(1024)) / 2048;
      parts[i] *= 1 + (choices.percent(50) ? size : -size) * step;
    }
    tensor.values = std::move(values);
  }
  return call;
}

}  // namespace

bool Reference::is_prepared(const Call& call) const {
  return used_ != nullptr &&
         std::ranges::equal(call.tensors, packed_.tensors,
                            [](const Tensor& a, const Tensor& b) {
                              return a.values == b.values && a.dtype == b.dtype &&
                                     a.layout.sizes == b.layout.sizes;
                            }) &&
         std::ranges::equal(call.arguments, packed_.arguments, {}, &Argument::value,
                            &Argument::value);
}

void Reference::prepare(const Call& call) {
  if (is_prepared(call)) return;
  packed_ = packed_twin(call);
  packed_.fresh_fill = 0;  // A reference that reads uninitialised memory most likely assumes zeros.
  // A kernel that is its own reference must meet other poison here, or a packed call that reads it
  // would agree with itself.
  if (op_.reference == "self") {
    for (Storage& storage : packed_.storages) storage.poison = Poison::kZero;
  }
  conditioning_.reset();
  repeated_.reset();
  compute(packed_, expected_);
  vacuous_ = !op_.constant && layoutfuzz::is_vacuous(expected_.results);
}

const Results& Reference::repeated() {
  if (repeated_) return *repeated_;
  Call dirty = packed_;
  if (op_.reference != "self") dirty.fresh_fill = 0xFF;
  Observation again;
  compute(dirty, again);
  return repeated_.emplace(std::move(again.results));
}

void Reference::compute(const Call& call, Observation& observation) {
  used_ = &host_;
  host_.run(op_, call, kernel_, observation);
  const std::string& message = observation.ending.message;
  const bool lacks_kernel =
      !observation.ending.returned() && (message.find("not implemented for") != std::string::npos ||
                                         message.find("'CPU' backend") != std::string::npos ||
                                         message.find("not supported on CPU") != std::string::npos);
  if (lacks_kernel && !compute_widened(call, observation) && device_.device() != host_.device()) {
    used_ = &device_;
    device_.run(op_, call, kernel_, observation);
  }
}

bool Reference::compute_widened(const Call& call, Observation& observation) {
  const auto narrow = std::ranges::find_if(call.tensors, is_narrow);
  const Value* half_to_float = call.find("half_to_float");
  if (narrow == call.tensors.end()) return false;
  Observation wide = host_.run(op_, widened(call, DType::kFloat32), kernel_);
  if (!wide.ending.returned()) return false;
  for (Result& result : wide.results) {
    if (result.dtype != DType::kFloat32 || (half_to_float != nullptr && half_to_float->truthy()))
      continue;
    result.values = convert_values(result.values, result.dtype, narrow->dtype);
    result.dtype = narrow->dtype;
  }
  observation = std::move(wide);
  return true;
}

const Symptom* Reference::violation(Kind kind) const {
  const auto found = std::ranges::find(expected_.violations, kind, &Symptom::kind);
  return found == expected_.violations.end() ? nullptr : &*found;
}

double Reference::curvature(std::size_t result, std::int64_t position) {
  for (std::size_t run = either_side_.size(); run < 2 * kCurvatureDirections; ++run) {
    ChoiceSource choices(run / 2);
    const double step = run % 2 == 0 ? kCurvatureStep : -kCurvatureStep;
    const Call moved = perturbed(op_, widened(packed_, DType::kFloat64), choices, step);
    either_side_.push_back(used_->run(op_, moved, kernel_).results);
  }
  const Results& exact = conditioning().exact;
  const auto shift = [&](const Results& side) -> Number {
    const bool is_comparable = result < std::min(side.size(), exact.size()) &&
                               side[result].sizes == exact[result].sizes &&
                               position < side[result].numel();
    return is_comparable ? side[result].at(position) - exact[result].at(position) : NAN;
  };
  double most = 0;
  for (std::size_t run = 0; run < either_side_.size(); run += 2) {
    const Number second = shift(either_side_[run]) + shift(either_side_[run + 1]);
    if (is_finite(second)) most = std::max(most, std::abs(second));
  }
  return most;
}

const Conditioning& Reference::conditioning() {
  if (conditioning_) return *conditioning_;
  if (op_.arithmetic == Arithmetic::kMeasured) {
    const auto run = [&](const Call& call) { return used_->run(op_, call, kernel_).results; };
    return conditioning_.emplace(
        measure_rounding_noise(packed_, results(), !used_->device().is_cpu(), run));
  }
  Conditioning& conditioning = conditioning_.emplace();
  either_side_.clear();
  conditioning.curvature = [this](std::size_t result, std::int64_t position) {
    return curvature(result, position);
  };
  const Call wide = widened(packed_, DType::kFloat64);
  conditioning.exact = used_->run(op_, wide, kernel_).results;
  for (const Result& result : conditioning.exact)
    conditioning.sensitivity.emplace_back(result.numel());
  ChoiceSource choices(1);
  const int rounds =
      std::ranges::any_of(packed_.tensors, is_narrow) ? kNarrowPerturbations : kPerturbations;
  for (int round = 0; round <= rounds && !conditioning.exact.empty(); ++round) {
    // The last mirrors the first, so that an input at a jump is moved to both sides of it.
    const bool mirrors = round == rounds;
    if (mirrors) choices = ChoiceSource(1);
    const Call call = perturbed(op_, wide, choices, mirrors ? -kPerturbation : kPerturbation);
    const Results moved = used_->run(op_, call, kernel_).results;
    for (std::size_t index = 0; index < std::min(moved.size(), conditioning.exact.size());
         ++index) {
      const Result& exact = conditioning.exact[index];
      if (moved[index].values.size() != exact.values.size()) continue;
      for (std::int64_t i = 0; i < exact.numel(); ++i) {
        const double shift = std::abs(moved[index].at(i) - exact.at(i)) / kPerturbation;
        float& sensitivity = conditioning.sensitivity[index][i];
        // NaN means that the input lies on the edge of the domain.
        sensitivity =
            std::isnan(shift) ? INFINITY : std::max(sensitivity, static_cast<float>(shift));
      }
    }
  }
  return conditioning;
}

}  // namespace layoutfuzz
