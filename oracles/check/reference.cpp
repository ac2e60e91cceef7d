#include "oracles/check/reference.h"

#include <algorithm>

#include "generators/case/contents.h"
#include "oracles/check/compiling.h"
#include "oracles/check/dead_elements.h"
#include "oracles/check/infinite_masks.h"
#include "oracles/compare/rounding_noise.h"
#include "oracles/compare/widening.h"
#include "support/text.h"

namespace layoutfuzz {

bool Reference::is_prepared(const Call& call) const {
  return used_ != nullptr && share_values(call, packed_);
}

void Reference::prepare(const Call& call) {
  if (is_prepared(call)) return;
  packed_ = packed_twin(call);
  packed_.fresh_fill = 0;  // A reference that reads uninitialised memory most likely assumes zeros.
  // A kernel that is its own reference must meet other poison here, or a packed call that reads it
  // would agree with itself.
  if (op_.is_own_reference()) {
    for (Storage& storage : packed_.storages) storage.poison = Poison::kZero;
  }
  conditioning_.reset();
  repeated_.reset();
  non_finite_inputs_.reset();
  try {
    compute(packed_, expected_);
  } catch (const NotCompiled&) {
    used_ = nullptr;
    throw;
  }
  vacuous_ = !op_.constant && layoutfuzz::is_vacuous(expected_.results);
}

const Results& Reference::repeated() {
  if (repeated_) return *repeated_;
  Call dirty = packed_;
  if (!op_.is_own_reference()) dirty.fresh_fill = kNaNFill;
  Observation again;
  compute(dirty, again);
  return repeated_.emplace(std::move(again.results));
}

void Reference::compute(const Call& call, Observation& observation) {
  used_ = &host_;
  host_.run(op_, call, kernel_, observation);
  const bool lacks_kernel =
      !observation.ending.returned() &&
      contains_any(observation.ending.message,
                   {"not implemented for", "'CPU' backend", "not supported on CPU"});
  if (lacks_kernel && !compute_widened(call, observation) && device_.device() != host_.device()) {
    used_ = &device_;
    device_.run(op_, call, kernel_, observation);
  }
}

bool Reference::compute_widened(const Call& call, Observation& observation) {
  if (std::ranges::none_of(call.tensors, is_narrow)) return false;
  Observation wide = host_.run(op_, widened(call, DType::kFloat32), kernel_);
  if (!wide.ending.returned()) return false;
  wide.results = narrowed(call, std::move(wide.results));
  observation = std::move(wide);
  return true;
}

const Symptom* Reference::violation(Kind kind) const {
  const auto found = std::ranges::find(expected_.violations, kind, &Symptom::kind);
  return found == expected_.violations.end() ? nullptr : &*found;
}

Results Reference::results_of(const Call& call) {
  Executor* const used = used_;
  Call amid_zeros = call;
  amid_zeros.fresh_fill = 0;
  Observation observation;
  compute(amid_zeros, observation);
  die_if_device_is_lost(observation.ending);
  used_ = used;
  return std::move(observation.results);
}

NonFinite Reference::non_finite_inputs() {
  if (non_finite_inputs_) return *non_finite_inputs_;
  const RunReference run = std::bind_front(&Reference::results_of, this);
  const bool has_reference = !op_.is_own_reference();
  const auto is_ordinary = [&](const Tensor& tensor) {
    return !has_non_finite(tensor) || (has_reference && holds_declared_infinities(op_, tensor));
  };
  using enum NonFinite;
  return non_finite_inputs_.emplace(std::ranges::all_of(packed_.tensors, is_ordinary) ? kOrdinary
                                    : are_non_finite_inputs_dead(op_, packed_, run)   ? kDead
                                    : has_reference && are_infinities_marks(op_, packed_, run)
                                        ? kOrdinary
                                        : kRead);
}

const Conditioning& Reference::conditioning() {
  if (conditioning_) return *conditioning_;
  const RunReference run = std::bind_front(&Reference::results_of, this);
  return conditioning_.emplace(
      op_.arithmetic == Arithmetic::kMeasured
          ? measure_rounding_noise(packed_, results(), !used_->device().is_cpu(), run)
          : measure_conditioning(op_, packed_, results(), run));
}

}  // namespace layoutfuzz
