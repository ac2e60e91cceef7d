// What a spec can say of the matrices in a tensor's last two dims, and of their factors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/enum_names.h"

namespace layoutfuzz {

// Each is well conditioned: see generators/draw/matrices.h.
enum class MatrixKind : std::uint8_t {
  kFullRank,  // Its large elements lie off the diagonal, so that a factorisation must pivot.
  kDiagonallyDominant,
  kHermitian,  // Indefinite.
  kPositiveDefinite,
  kLowerTriangular,  // These two have a positive diagonal, as a Cholesky factor has.
  kUpperTriangular,
};
inline constexpr auto kMatrixKindNames =
    std::to_array<std::string_view>({"full_rank", "diagonally_dominant", "hermitian",
                                     "positive_definite", "lower_triangular", "upper_triangular"});

// What the first results of an operator are, where other signs, pivots or orders are right too.
enum class Factorisation : std::uint8_t {
  kSvd,          // U, S, Vh
  kSvdWithV,     // U, S, V
  kEigh,         // Eigenvalues, eigenvectors
  kEigenvalues,  // In any order.
  kQr,           // Q, R
  kLu,           // P, L, U
  kPackedLu,     // LU, pivots, as LAPACK's getrf gives them
  kPackedLdl,    // LD, pivots, as hetrf gives them for the lower triangle
};
inline constexpr auto kFactorisationNames = std::to_array<std::string_view>(
    {"svd", "svd_with_v", "eigh", "eigenvalues", "qr", "lu", "packed_lu", "packed_ldl"});

inline std::string name_of(Factorisation kind) { return enum_name(kFactorisationNames, kind); }

inline std::size_t count_of_factors(Factorisation kind) {
  using enum Factorisation;
  return kind == kEigenvalues ? 1 : kind == kSvd || kind == kSvdWithV || kind == kLu ? 3 : 2;
}

}  // namespace layoutfuzz
