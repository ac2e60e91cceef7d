#include "generators/draw/matrices.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/errors.h"

namespace layoutfuzz {
namespace {

constexpr double kLeastPivot = 1.5;
constexpr double kLargestPivot = 4;
constexpr std::int64_t kSteps = 32;  // Of a unit, which bfloat16 holds exactly up to 8.

bool is_hermitian(MatrixKind kind) {
  return kind == MatrixKind::kHermitian || kind == MatrixKind::kPositiveDefinite;
}

bool has_positive_diagonal(MatrixKind kind) {
  return kind == MatrixKind::kPositiveDefinite || kind == MatrixKind::kLowerTriangular ||
         kind == MatrixKind::kUpperTriangular;
}

bool may_pivot(MatrixKind kind) {
  return kind == MatrixKind::kFullRank || kind == MatrixKind::kHermitian;
}

bool must_be_zero(MatrixKind kind, std::int64_t row, std::int64_t column) {
  return kind == MatrixKind::kLowerTriangular   ? row < column
         : kind == MatrixKind::kUpperTriangular ? row > column
                                                : false;
}

// For each row, the column of its large element. In a tall matrix some lie past the last column.
// In a wide one they lie in the leading square, which is all that LU takes pivots from.
Dims pivot_columns(std::int64_t rows, MatrixKind kind, ChoiceSource& choices) {
  Dims columns(rows);
  std::iota(columns.begin(), columns.end(), 0);
  if (!may_pivot(kind)) return columns;
  Dims shuffled = columns;
  choices.shuffle(shuffled);
  if (kind == MatrixKind::kFullRank) return shuffled;
  for (std::int64_t i = 0; i + 1 < rows; i += 2) {
    if (choices.percent(40)) std::swap(columns[shuffled[i]], columns[shuffled[i + 1]]);
  }
  return columns;
}

void draw_matrix(DType dtype, std::int64_t rows, std::int64_t columns, MatrixKind kind,
                 ChoiceSource& choices, std::byte* values) {
  const std::int64_t side = std::max(rows, columns);
  const Dims pivots = pivot_columns(rows, kind, choices);
  const auto steps = [&](std::int64_t low, std::int64_t high) {
    return static_cast<double>(choices.between(low, high)) / kSteps;
  };
  const auto others = static_cast<std::uint64_t>((side - 1) * (is_complex(dtype) ? 2 : 1));
  const double scale = 1 / static_cast<double>(std::bit_ceil(others));
  const auto write = [&](std::int64_t row, std::int64_t column, Number number) {
    write_number(dtype, values + (row * columns + column) * element_bytes(dtype), number);
  };
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < (is_hermitian(kind) ? row + 1 : columns); ++column) {
      if (must_be_zero(kind, row, column)) continue;
      Number number{scale * steps(-kSteps, kSteps), scale * steps(-kSteps, kSteps)};
      if (pivots[row] == column) {
        const double sign = has_positive_diagonal(kind) ? 1 : choices.pick({1, -1});
        number = {sign * steps(3 * kSteps / 2, 3 * kSteps), steps(-2 * kSteps, 2 * kSteps)};
      }
      if (row == column && (is_hermitian(kind) || has_positive_diagonal(kind))) number.imag(0);
      if (is_hermitian(kind)) write(column, row, std::conj(number));
      write(row, column, number);
    }
  }
}

bool holds_matrix(const Tensor& tensor, std::int64_t first, std::int64_t rows, std::int64_t columns,
                  MatrixKind kind) {
  // For the rows, then the columns.
  std::vector<double> rest(rows + columns);
  Dims pivots(rows + columns);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const std::int64_t row = i / columns;
    const std::int64_t column = i % columns;
    const Number number = tensor.at(first + i);
    const double size = std::abs(number);
    if (!(size <= kLargestPivot) || (size != 0 && must_be_zero(kind, row, column))) return false;
    if (is_hermitian(kind) && number != std::conj(tensor.at(first + column * columns + row)))
      return false;
    if (row == column && has_positive_diagonal(kind) && number != size) return false;
    const bool is_pivot = size >= kLeastPivot && (may_pivot(kind) ? column < rows : row == column);
    for (const std::int64_t line : {row, rows + column}) {
      pivots[line] += is_pivot ? 1 : 0;
      rest[line] += is_pivot ? 0 : size;
    }
  }
  return std::ranges::max(rest) <= 1 && std::ranges::max(pivots) == 1 &&
         std::ranges::count(pivots, 1) == 2 * std::min(rows, columns);
}

}  // namespace

Bytes draw_matrices(DType dtype, const Dims& sizes, MatrixKind kind, ChoiceSource& choices) {
  Bytes values(product(sizes) * element_bytes(dtype));
  const std::int64_t rows = sizes[sizes.size() - 2];
  for (std::size_t at = 0; at < values.size(); at += rows * sizes.back() * element_bytes(dtype))
    draw_matrix(dtype, rows, sizes.back(), kind, choices, &values[at]);
  return values;
}

bool holds_matrices(const Tensor& tensor, MatrixKind kind) {
  const Dims& sizes = tensor.layout.sizes;
  if (sizes.size() < 2) return false;
  const std::int64_t rows = sizes[sizes.size() - 2];
  if (is_hermitian(kind) && rows != sizes.back()) return false;
  for (std::int64_t first = 0; first < tensor.layout.numel(); first += rows * sizes.back()) {
    if (!holds_matrix(tensor, first, rows, sizes.back(), kind)) return false;
  }
  return true;
}

void expect_room_for_matrices(DType dtype, const Dims& sizes, MatrixKind kind) {
  if (sizes.size() < 2 || !is_inexact(dtype) || element_bytes(dtype) == 1)
    throw InputError("matrix: expected two dims or more, and a floating dtype of 16 bits or more");
  if (is_hermitian(kind) && sizes[sizes.size() - 2] != sizes.back())
    throw InputError("matrix: expected the last two sizes to be equal");
}

}  // namespace layoutfuzz
