#include "oracles/compare/invariants.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace layoutfuzz {
namespace {

struct Matrix {
  Matrix(std::int64_t row_count, std::int64_t column_count, Number fill = 0)
      : rows(row_count), columns(column_count), elements(rows * columns, fill) {}
  Number& operator()(std::int64_t row, std::int64_t column) {
    return elements[row * columns + column];
  }
  Number operator()(std::int64_t row, std::int64_t column) const {
    return elements[row * columns + column];
  }

  std::int64_t rows;
  std::int64_t columns;
  std::vector<Number> elements;
};

template <class Element>
Matrix tabulated(std::int64_t rows, std::int64_t columns, Element element) {
  Matrix matrix(rows, columns);
  for (std::int64_t i = 0; i < rows * columns; ++i)
    matrix.elements[i] = element(i / columns, i % columns);
  return matrix;
}

// Over the columns of `left` and the rows of `right` that both have.
Matrix operator*(const Matrix& left, const Matrix& right) {
  return tabulated(left.rows, right.columns, [&](std::int64_t row, std::int64_t column) {
    Number sum = 0;
    for (std::int64_t i = 0; i < std::min(left.columns, right.rows); ++i)
      sum += left(row, i) * right(i, column);
    return sum;
  });
}

Matrix adjoint(const Matrix& matrix) {
  return tabulated(matrix.columns, matrix.rows,
                   [&](std::int64_t i, std::int64_t j) { return std::conj(matrix(j, i)); });
}

// A vector is a matrix of one row.
Matrix diagonal(const Matrix& vector) {
  return tabulated(vector.columns, vector.columns,
                   [&](std::int64_t i, std::int64_t j) { return i == j ? vector(0, i) : 0; });
}

Matrix triu(const Matrix& matrix) {
  return tabulated(matrix.rows, matrix.columns,
                   [&](std::int64_t i, std::int64_t j) { return i <= j ? matrix(i, j) : 0; });
}

Matrix below_diagonal(const Matrix& matrix, Number on_diagonal) {
  return tabulated(matrix.rows, matrix.columns, [&](std::int64_t i, std::int64_t j) {
    return i > j ? matrix(i, j) : i == j ? on_diagonal : 0;
  });
}

void swap_rows(Matrix& matrix, std::int64_t first, std::int64_t second) {
  for (std::int64_t j = 0; j < matrix.columns; ++j) std::swap(matrix(first, j), matrix(second, j));
}

// Pivots count from 1.
bool names_row(double pivot, const Matrix& matrix) {
  return pivot >= 1 && pivot <= static_cast<double>(matrix.rows);
}

Matrix product_of_lu(const Matrix& packed, const Matrix& pivots) {
  Matrix product = below_diagonal(packed, 1) * triu(packed);
  for (std::int64_t row = pivots.columns - 1; row >= 0; --row) {
    const double pivot = pivots(0, row).real();
    if (!names_row(pivot, packed)) return {packed.rows, packed.columns, NAN};
    swap_rows(product, row, static_cast<std::int64_t>(pivot) - 1);
  }
  return product;
}

// Two equal negative pivots mark a block of D of size 2. Each swap applies to the later columns.
Matrix product_of_ldl(const Matrix& packed, const Matrix& pivots) {
  const std::int64_t size = packed.rows;
  Matrix lower(size, size);
  Matrix blocks(size, size);
  for (std::int64_t last = size - 1; last >= 0;) {
    const double pivot = pivots(0, last).real();
    const std::int64_t first = pivot < 0 ? last - 1 : last;
    if (first < 0 || pivots(0, first) != pivot || !names_row(std::abs(pivot), packed))
      return {size, size, NAN};
    for (std::int64_t column = first; column <= last; ++column) {
      lower(column, column) = 1;
      for (std::int64_t row = column; row < size; ++row)
        (row <= last ? blocks : lower)(row, column) = packed(row, column);
    }
    if (first != last) blocks(first, last) = std::conj(blocks(last, first));
    swap_rows(lower, last, static_cast<std::int64_t>(std::abs(pivot)) - 1);
    last = first - 1;
  }
  return lower * blocks * adjoint(lower);
}

// Sorting complex numbers would pair them by chance where real parts nearly tie.
Matrix sorted_projection(const Matrix& vector, double of_real, double of_imaginary) {
  Matrix sorted = tabulated(1, vector.columns, [&](std::int64_t, std::int64_t i) {
    return of_real * vector(0, i).real() + of_imaginary * vector(0, i).imag();
  });
  std::ranges::sort(sorted.elements, {}, [](Number number) {
    return std::pair(is_nan(number), is_nan(number) ? 0 : number.real());
  });
  return sorted;
}

struct Invariant {
  const char* label;
  Matrix values;
  bool is_vector = false;
};

std::vector<Invariant> invariants_of_one(Factorisation kind, const std::vector<Matrix>& factors) {
  const Matrix& first = factors.front();
  const Matrix& last = factors.back();
  switch (kind) {
    case Factorisation::kSvd:
    case Factorisation::kSvdWithV: {
      const Matrix vh = kind == Factorisation::kSvd ? last : adjoint(last);
      return {{"S", factors[1], true},
              {"(U @ diag(S) @ Vh)", first * diagonal(factors[1]) * vh},
              {"(U.mH @ U)", adjoint(first) * first},
              {"(Vh @ Vh.mH)", vh * adjoint(vh)}};
    }
    case Factorisation::kEigh:
      return {{"L", first, true},
              {"(Q @ diag(L) @ Q.mH)", last * diagonal(first) * adjoint(last)},
              {"(Q.mH @ Q)", adjoint(last) * last}};
    case Factorisation::kEigenvalues:
      return {{"sorted(L.real)", sorted_projection(first, 1, 0), true},
              {"sorted(L.imag)", sorted_projection(first, 0, 1), true},
              {"sorted(L.real + L.imag)", sorted_projection(first, 1, 1), true}};
    case Factorisation::kQr:
      return {{"(Q @ R)", first * last},
              {"(Q.mH @ Q)", adjoint(first) * first},
              {"R.tril(-1)", below_diagonal(last, 0)}};
    case Factorisation::kLu: {
      const Matrix idempotence = tabulated(
          first.rows, first.columns,
          [&](std::int64_t i, std::int64_t j) { return first(i, j) * (first(i, j) - 1.0); });
      return {{"(P @ L @ U)", first * factors[1] * last},
              {"(P.mH @ P)", adjoint(first) * first},
              {"(P * (P - 1))", idempotence},
              {"L.triu()", triu(factors[1])},
              {"U.tril(-1)", below_diagonal(last, 0)}};
    }
    case Factorisation::kPackedLu:
      return {{"(P @ L @ U)", product_of_lu(first, last)}};
    case Factorisation::kPackedLdl:
      break;
  }
  return {{"(L @ D @ L.mH)", product_of_ldl(first, last)}};
}

// How many of a factor's last dims belong to one matrix.
std::int64_t own_rank(Factorisation kind, std::size_t factor) {
  using enum Factorisation;
  if (kind == kEigh || kind == kEigenvalues) return factor == 0 ? 1 : 2;
  return kind != kQr && kind != kLu && factor == 1 ? 1 : 2;
}

// Pivots index the matrix, so a spec that names the wrong factorisation must not get that far.
bool pivots_fit(Factorisation kind, const Dims& matrix, const Dims& pivots) {
  if (kind != Factorisation::kPackedLu && kind != Factorisation::kPackedLdl) return true;
  const std::int64_t rows = matrix[matrix.size() - 2];
  return pivots.back() == std::min(rows, matrix.back()) &&
         (kind == Factorisation::kPackedLu || rows == matrix.back());
}

// The dims that all the factors start with.
std::optional<Dims> batch_of(Factorisation kind, const Results& results) {
  const std::size_t count = count_of_factors(kind);
  if (results.size() < count) return std::nullopt;
  std::optional<Dims> batch;
  for (std::size_t i = 0; i < count; ++i) {
    const Dims& sizes = results[i].sizes;
    if (results[i].numel() == 0 || std::ssize(sizes) < own_rank(kind, i)) return std::nullopt;
    const Dims own(sizes.begin(), sizes.end() - own_rank(kind, i));
    if (batch && own != *batch) return std::nullopt;
    batch = own;
  }
  return pivots_fit(kind, results[0].sizes, results[count - 1].sizes) ? batch : std::nullopt;
}

Matrix member_of(const Result& result, std::int64_t rank, std::int64_t member) {
  const std::int64_t rows = rank == 1 ? 1 : result.sizes[result.sizes.size() - 2];
  const std::int64_t columns = result.sizes.back();
  return tabulated(rows, columns, [&](std::int64_t i, std::int64_t j) {
    return result.at((member * rows + i) * columns + j);
  });
}

Result without_values(const Invariant& invariant, DType dtype, Dims sizes) {
  if (!invariant.is_vector) sizes.push_back(invariant.values.rows);
  sizes.push_back(invariant.values.columns);
  return {.defined = true, .dtype = dtype, .sizes = std::move(sizes), .label = invariant.label};
}

void append(const Matrix& matrix, Result& result) {
  for (const Number number : matrix.elements) {
    const std::size_t end = result.values.size();
    result.values.resize(end + element_bytes(result.dtype));
    write_number(result.dtype, &result.values[end], number);
  }
}

}  // namespace

std::optional<Results> invariants_of(Factorisation kind, const Results& results) {
  const std::optional<Dims> batch = batch_of(kind, results);
  if (!batch) return std::nullopt;
  const bool has_imaginary_parts = kind != Factorisation::kEigenvalues &&
                                   std::ranges::any_of(results, is_complex, &Result::dtype);
  Results invariants;
  for (std::int64_t member = 0; member < product(*batch); ++member) {
    std::vector<Matrix> factors;
    for (std::size_t i = 0; i < count_of_factors(kind); ++i)
      factors.push_back(member_of(results[i], own_rank(kind, i), member));
    const std::vector<Invariant> own = invariants_of_one(kind, factors);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const DType dtype =
          has_imaginary_parts && !own[i].is_vector ? DType::kComplex128 : DType::kFloat64;
      if (member == 0) invariants.push_back(without_values(own[i], dtype, *batch));
      append(own[i].values, invariants[i]);
    }
  }
  return invariants;
}

}  // namespace layoutfuzz
