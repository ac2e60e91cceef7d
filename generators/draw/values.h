// The contents of tensors: distinct by position, and on a grid that keeps arithmetic exact.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "generators/case/call.h"
#include "generators/case/contents.h"
#include "generators/spec/matrix_terms.h"

namespace layoutfuzz {

// Which values a tensor may hold.
struct ValueRule {
  std::optional<double> min, max;
  std::vector<double> column_max;  // For each position of the last dim.
  std::vector<double> choices;     // Only these.
  std::vector<double> required;    // Exactly these, in order.
  // These, until a layout makes elements share an address. With `exact`, none may.
  std::shared_ptr<const Bytes> example;
  bool exact = false;
  std::optional<double> padding;  // Any elements may hold it, whatever the other rules say.
  std::optional<std::int64_t> unique_along;
  std::optional<MatrixKind> matrix;  // It stands in for the other rules.
  bool unique = false;
  bool sorted = false;  // Along the last dim.
  bool nonzero = false;
  bool finite = false;

  // Whether elements depend on each other, so that no two may share an address.
  bool links_elements() const {
    return unique || sorted || unique_along || exact || matrix || !required.empty() ||
           !column_max.empty();
  }
  bool sets_range() const {
    return min || max || matrix || !column_max.empty() || !choices.empty() || !required.empty();
  }
};

enum class ValueStyle : std::uint8_t {
  kDistinct,
  kTies,
  kSpecial,   // With NaN, infinities and signed zeros.
  kNegative,  // Of one sign, where the rule sets no range.
  kPositive,
  kLarge,  // Integers that no narrower type holds, where the rule sets no range.
};

std::shared_ptr<const Bytes> draw_values(DType dtype, const Dims& sizes, const ValueRule& rule,
                                         ValueStyle style, std::uint64_t seed);

// Small whole numbers where the rule allows: 1, 2, 3, ... or the reverse, as a person would write.
std::shared_ptr<const Bytes> counting_values(DType dtype, const Dims& sizes, const ValueRule& rule,
                                             double first, double step);

// Values that keep the rule, and are padding where the tensor's own are.
std::shared_ptr<const Bytes> redrawn_values(const Tensor& tensor, const ValueRule& rule,
                                            std::uint64_t seed);

bool obeys(const Tensor& tensor, const ValueRule& rule);

}  // namespace layoutfuzz
