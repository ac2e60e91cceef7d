// A call together with the rules that it must keep: the unit that is drawn, edited and repaired.
#pragma once

#include <optional>

#include "generators/case/call.h"
#include "generators/case/choice_source.h"
#include "generators/draw/values.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

// One case of a sweep: this tensor in the plainest layout of that class, and the others packed.
struct SweepStep {
  std::size_t tensor = 0;
  LayoutClass layout_class = LayoutClass::kPacked;
};

struct Problem {
  const Operator* op = nullptr;
  Call call;
  std::vector<ValueRule> rules;            // One for each tensor.
  std::vector<std::string> dim_arguments;  // Those that name dims, and so move when one is dropped.
  // A source may plan the first variants of a group: the layouts of a real call, or a sweep.
  const Call* given_layouts = nullptr;
  std::vector<SweepStep> sweep;
  // Asks the worker to put NaN or infinity where the reference never reads.
  std::optional<std::uint64_t> dead_element_seed;

  const ArgumentSpec& spec_of(std::size_t tensor) const {
    return op->arguments[call.tensors[tensor].argument];
  }
  bool is_written(std::size_t tensor) const { return spec_of(tensor).role != Role::kInput; }
  // Null unless the spec has one of the tensor's shape and dtype.
  const Example* example_of(std::size_t tensor) const;
  // Whether two elements of the tensor may share an address.
  bool may_overlap(std::size_t tensor) const;
  // Whether the layouts keep to the contracts, and what is written overlaps nothing but its equal.
  bool admits_layout(std::size_t tensor) const;
  // The tensor whose strides this one must have, if any.
  std::optional<std::size_t> leader_of(std::size_t tensor) const;
  // Gives each tensor its leader's strides, or else packs both. Call restore_invariants after it.
  void tie_strides();
  bool is_valid() const;
  // As admits_layout() for every tensor whose shape is known before a worker completes the call.
  bool meets_contracts() const;
  // Sets `dead_element_seed`, if it may have such elements and is small enough to probe.
  void ask_for_dead_elements(ChoiceSource& choices);
  // Gives the tensors values. Those that a worker has derived may be kept.
  void fill(ValueStyle style, std::uint64_t seed, bool keep_derived = false);
};

// Each element of a pointwise operand is read, unless a mask says otherwise. So may each be of
// PyTorch's products and convolutions, unless `beta` says otherwise: their algorithm decides.
bool may_have_dead_elements(const Operator& op, const Call& call);

// Whether its spec leaves room for NaN or infinity that the harness puts there.
bool may_hold_poison(const Operator& op, const Tensor& tensor);

// Whether overlap has changed an example's values, which may then be no valid input.
bool departs_from_example(const Operator& op, const Call& call);

}  // namespace layoutfuzz
