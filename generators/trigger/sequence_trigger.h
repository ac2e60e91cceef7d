// What a fault needs of the sequences in a ragged batch.
#pragma once

#include "generators/shrink/editor.h"
#include "generators/trigger/condition.h"

namespace layoutfuzz {

// Each list of lengths is named on the first tensor that describes it.
bool needs_empty_sequence(const Editor& editor, const Case& minimal, std::size_t tensor);

// Sequences of unequal lengths, or else more than one.
std::optional<Condition> find_batch_condition(const Editor& editor, const Case& minimal);

}  // namespace layoutfuzz
