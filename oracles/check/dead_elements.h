// Elements of an input that the reference never reads, such as the unused slots of a cache. A
// result must not depend on them, so they can hold NaN or infinity.
#pragma once

#include "generators/draw/problem.h"
#include "oracles/compare/conditioning.h"

namespace layoutfuzz {

// Finds such elements by trying the reference, and poisons them; or else makes some, with an
// infinity that the reference takes as a mark. The problem is packed.
void poison_dead_elements(Problem& problem, std::uint64_t seed, const RunReference& run);

// Whether the call has NaN or infinity, and only where its indices, masks and other arguments keep
// the reference from reading. An element that is unread only because of a float's value, as in
// relu's gradient, is not dead: multiplying it by zero is a convention.
bool are_non_finite_inputs_dead(const Operator& op, const Call& packed, const RunReference& run);

}  // namespace layoutfuzz
