// Draws one tensor's place in memory: strides, offset, alignment and lazy bits.
#pragma once

#include "generators/case/choice_source.h"
#include "generators/case/layout_class.h"
#include "generators/draw/problem.h"

namespace layoutfuzz {

// Gives a packed tensor one oddity, or a conjunction of two or three, within its contract.
// `large_bytes`, when not 0, allows a span past 2^31 elements of up to that many bytes.
void draw_layout(Problem& problem, std::size_t tensor, ChoiceSource& choices,
                 std::int64_t large_bytes);

// Gives a packed tensor the layout of an earlier one, or where only their ranks agree the same
// kind of layout, as when both factors of a product are transposed. False leaves it packed.
bool imitate_layout(Problem& problem, std::size_t tensor, ChoiceSource& choices);

// The plainest layout of a stride class, which `variant` (0 or 1) places in the last or the first
// dim. It may lack the class where the sizes leave no room for it.
Layout typical_layout(const Dims& sizes, LayoutClass stride_class, int variant = 0);

}  // namespace layoutfuzz
