#include "oracles/compare/rounding_noise.h"

#include <algorithm>
#include <cmath>

#include "generators/case/choice_source.h"

namespace layoutfuzz {
namespace {

constexpr int kNoiseRounds = 8;
constexpr double kLeastStep = 0x1p-16;  // Another algorithm may lose that much of a float32.
constexpr double kLeastTf32Step = 0x1p-10;
constexpr double kLargestStep = 0x1p-6;  // Float8 is converted before anything is summed.

// Only away from zero, so that an index that is held in a float stays the same.
Call with_noise(Call call, double step, ChoiceSource& choices) {
  for (Tensor& tensor : call.tensors) {
    if (!is_inexact(tensor.dtype)) continue;
    ValueWriter writer(tensor);
    for (std::int64_t i = 0; i < tensor.layout.numel(); ++i) {
      const Number moved = tensor.at(i) * (1 + step * static_cast<double>(choices.below(9)) / 4);
      if (std::abs(moved) < info(tensor.dtype).highest) writer.set(i, moved);
    }
  }
  return call;
}

// An element whose own noise was small by chance is still one of many alike.
void raise_to_typical(std::vector<float>& noise) {
  std::vector<float> finite = noise;
  std::erase_if(finite, [](float each) { return !std::isfinite(each); });
  if (finite.empty()) return;
  const auto upper_quartile = finite.begin() + std::ssize(finite) * 3 / 4;
  std::ranges::nth_element(finite, upper_quartile);
  for (float& each : noise) each = std::max(each, *upper_quartile);
}

}  // namespace

Conditioning measure_rounding_noise(const Call& call, const Results& expected, bool allow_tf32,
                                    const std::function<Results(const Call&)>& run) {
  double step = allow_tf32 ? kLeastTf32Step : kLeastStep;
  const auto widen_for = [&](DType dtype) {
    if (is_inexact(dtype) && element_bytes(dtype) > 1)
      step =
          std::clamp(std::ldexp(2.0, -info(dtype).precision), step, std::max(step, kLargestStep));
  };
  Conditioning conditioning;
  for (const Tensor& tensor : call.tensors) widen_for(tensor.dtype);
  for (const Result& result : expected) {
    if (result.defined) widen_for(result.dtype);
    conditioning.noise.emplace_back(result.numel());
  }
  ChoiceSource choices(1);
  for (int round = 0; round < kNoiseRounds; ++round) {
    const Results moved = run(with_noise(call, step, choices));
    for (std::size_t index = 0; index < std::min(moved.size(), expected.size()); ++index) {
      const bool is_comparable = moved[index].sizes == expected[index].sizes &&
                                 moved[index].numel() == expected[index].numel();
      for (std::int64_t i = 0; is_comparable && i < expected[index].numel(); ++i) {
        const Number own = expected[index].at(i);
        const Number other = moved[index].at(i);
        const double shift = equal_or_both_nan(own, other) ? 0 : std::abs(other - own);
        float& noise = conditioning.noise[index][i];
        noise = std::isnan(shift) ? INFINITY : std::max(noise, static_cast<float>(shift));
      }
    }
  }
  for (std::size_t index = 0; index < expected.size(); ++index) {
    if (is_inexact(expected[index].dtype)) raise_to_typical(conditioning.noise[index]);
  }
  return conditioning;
}

}  // namespace layoutfuzz
