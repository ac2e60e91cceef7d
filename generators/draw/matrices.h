// Well-conditioned matrices, for solvers and factorisations.
//
// Each has one large element, of size 1.5 to 4, in every row or every column, and no two of those
// share either. The other elements of a row or column add up to at most 1. So the singular values
// lie between 0.5 and 5, and an edited matrix can be checked without factorising it.
#pragma once

#include "generators/case/call.h"
#include "generators/case/choice_source.h"
#include "generators/spec/matrix_terms.h"

namespace layoutfuzz {

// Packed values for a floating or complex tensor whose last two dims are the matrices.
Bytes draw_matrices(DType dtype, const Dims& sizes, MatrixKind kind, ChoiceSource& choices);

bool holds_matrices(const Tensor& tensor, MatrixKind kind);

// Throws an InputError unless a tensor of this dtype and these sizes can hold them.
void expect_room_for_matrices(DType dtype, const Dims& sizes, MatrixKind kind);

}  // namespace layoutfuzz
