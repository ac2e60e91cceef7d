// The expressions of operator specs: a small subset of Python. docs/specs.md describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "generators/case/value.h"

namespace layoutfuzz {

struct Expression {
  enum class Kind : std::uint8_t {
    kLiteral,        // `literal`
    kName,           // `name`
    kList,           // [operands...]
    kSplat,          // *operands[0]
    kCall,           // name(operands...)
    kBinary,         // operands[0] name operands[1]
    kConditional,    // operands[1] if operands[0] else operands[2]
    kIndex,          // operands[0][operands[1]]
    kSlice,          // operands[0][operands[1]:operands[2]]
    kComprehension,  // [operands[0] for name in operands[1]]
  };

  Kind kind = Kind::kLiteral;
  std::string name;
  Value literal;
  std::vector<Expression> operands;

  static Expression constant(Value value) { return {.literal = std::move(value)}; }
  bool is_none() const { return kind == Kind::kLiteral && literal.is_none(); }
};

// Throws an InputError that points at the column.
Expression parse_expression(std::string_view text);

}  // namespace layoutfuzz
