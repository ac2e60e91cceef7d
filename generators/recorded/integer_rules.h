// Tells from its values whether an integer tensor holds indices, offsets, lengths or plain data.
#pragma once

#include "generators/recorded/guess.h"
#include "generators/recorded/recording.h"

namespace layoutfuzz {

// `values` are those of tensor number `tensor`, which has some.
IntegerRule infer_integer_rule(const RecordedCall& recorded, const Tensor& values,
                               std::size_t tensor, const Guess& guess);

// As max_seqlen states it: of the sequences, or the largest element. Nothing for data.
std::optional<std::int64_t> longest_length(const Tensor& values, const IntegerRule& rule);

}  // namespace layoutfuzz
