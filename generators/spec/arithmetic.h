// The operators of spec expressions, with Python's meaning.
#pragma once

#include <string>

#include "generators/case/value.h"

namespace layoutfuzz {

inline constexpr std::int64_t kMaxListLength = 1 << 16;

Value apply_operator(const std::string& symbol, const Value& left, const Value& right);

// The other operand that makes an operation give `result`, or None when that is not known.
Value solve(const std::string& symbol, const Value& result, const Value& known,
            bool known_is_right);

// A scalar's shape has one dim of size 1, as reductions see it.
Value item_at(const Value& items, std::int64_t index);
Value slice(const Value& items, const Value& first, const Value& last);

// The non-negative form of a dim.
std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank);

}  // namespace layoutfuzz
