// What every right factorisation of a matrix agrees on, whatever its signs, pivots and order: the
// product of the factors, and the properties that define them.
//
// Exported scripts compute the same, by the same names, in python/layoutfuzz/_standalone/
// invariants.py.
#pragma once

#include <optional>

#include "generators/spec/matrix_terms.h"
#include "oracles/verdict/observation.h"

namespace layoutfuzz {

// Each is labelled, and has the dtype float64 or complex128. Pivots that make no sense give NaN.
// Nothing where the results lack the shapes of such factors, as when they were not asked for.
std::optional<Results> invariants_of(Factorisation kind, const Results& results);

}  // namespace layoutfuzz
