// The sequences of a ragged batch: which tensors of a spec describe them, and how their lengths
// are read from a call and kept through an edit.
#pragma once

#include <map>
#include <string>

#include "generators/spec/operator.h"

namespace layoutfuzz {

class Evaluator;

// How an edited call is made valid again.
enum class Fit : std::uint8_t {
  kAsDrawn,      // As when a case is drawn, which must never change. It may forget the lengths.
  kSizesLead,    // The lengths stay, as far as they add up to the sizes.
  kLengthsLead,  // The sizes follow the lengths.
};

// Lengths that a tensor's `values` draw in place become the variable "<tensor>.lengths".
inline constexpr const char* kUnnamedLengthsSuffix = ".lengths";

// Sets ArgumentSpec::sequences. It draws and compares, so the spec may write offsets in any way.
void find_sequences(Operator& op);

// Makes an evaluator that has the hints of a call take the call's lengths.
void follow_sequences(Evaluator& evaluator, Fit fit);

// Nothing unless the tensor describes sequences.
std::optional<Dims> lengths_in(const Operator& op, const Tensor& tensor);

// The lengths of a call, by their variable.
using Batch = std::map<std::string, Dims>;
Batch batch_of(const Operator& op, const Call& call);
// Changes only the tensors that describe them.
void write_batch(const Operator& op, const Batch& batch, Call& call);

}  // namespace layoutfuzz
