// The expected results of a call, computed on packed copies of its values: native kernels have
// stride bugs too.
#pragma once

#include <optional>

#include "oracles/check/executor.h"
#include "oracles/compare/comparison.h"

namespace layoutfuzz {

// What the NaNs and infinities of a call are to its reference.
enum class NonFinite : std::uint8_t {
  kOrdinary,  // There are none, or see infinite_masks.h.
  kDead,      // See dead_elements.h.
  kRead,      // A kernel may have another convention.
};

class Reference {
 public:
  // Runs on `host`, widened where that lacks the dtype, else on `device`.
  Reference(const Operator& op, Kernel& kernel, Executor& host, Executor& device)
      : op_(op), kernel_(kernel), host_(host), device_(device) {}

  // Computes only when the values or arguments differ from the last call's.
  void prepare(const Call& call);
  bool is_prepared(const Call& call) const;

  const Ending& ending() const { return expected_.ending; }
  const Results& results() const { return expected_.results; }
  bool is_vacuous() const { return vacuous_; }
  // The reference's own violation of this kind, or null.
  const Symptom* violation(Kind kind) const;
  const Conditioning& conditioning();
  // The results once more, amid other fresh memory unless the kernel is its own reference.
  const Results& repeated();
  NonFinite non_finite_inputs();
  // Of any packed call, without keeping them. Empty where it does not return.
  Results results_of(const Call& call);

 private:
  void compute(const Call& call, Observation& observation);
  bool compute_widened(const Call& call, Observation& observation);

  const Operator& op_;
  Kernel& kernel_;
  Executor& host_;
  Executor& device_;
  Executor* used_ = nullptr;
  Call packed_;
  Observation expected_;
  bool vacuous_ = false;
  std::optional<Results> repeated_;
  std::optional<Conditioning> conditioning_;
  std::optional<NonFinite> non_finite_inputs_;
};

}  // namespace layoutfuzz
