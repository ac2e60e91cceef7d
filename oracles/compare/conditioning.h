// What the reference gives on inputs near a call's own. The error bounds are built from it.
#pragma once

#include <functional>

#include "generators/spec/operator.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

// Each is about one element of a result, is computed on first use, and may be empty.
template <class Answer>
using OfElement = std::function<Answer(std::size_t result, std::int64_t position)>;

struct Conditioning {
  // The reference in float64, and how far each element moves per unit of relative change in the
  // inputs. Empty where the reference cannot be widened.
  Results exact;
  std::vector<std::vector<float>> sensitivity;
  // In place of all the rest, where the arithmetic is measured: how far rounding the inputs moves
  // each element.
  std::vector<std::vector<float>> noise;
  bool has_extreme_inputs = false;  // Large or tiny ones.
  // The second difference over steps whose square is a few float32 roundings.
  OfElement<double> curvature;
  // The magnitude with all inputs of one sign, which is what a formula may cancel inside.
  OfElement<double> reach;
  // The product of the magnitudes, where above 1, of the inputs that it is proportional to. They
  // multiply whatever cancellation leaves.
  OfElement<double> gain;
  // The same for the two largest inputs that leave it as it is, as do the queries and keys of a
  // saturated softmax.
  OfElement<double> saturation;
  // How far it moves when the inputs move by `step` of themselves, which may cross a jump.
  std::function<double(std::size_t result, std::int64_t position, double step)> spread;
  // Whether the reference is right, and stays so on inputs four times as extreme.
  OfElement<bool> has_headroom;
};

// Empty where the reference does not return.
using RunReference = std::function<Results(const Call&)>;

// `call` is packed, and the reference gave `expected` for it.
Conditioning measure_conditioning(const Operator& op, const Call& call, const Results& expected,
                                  const RunReference& run);

// Gives `change` each part of each floating input that the spec lets take any value, and stores
// what it returns.
void change_free_floats(const Operator& op, Call& call,
                        const std::function<double(const Tensor&, double)>& change);

}  // namespace layoutfuzz
