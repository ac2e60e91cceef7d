#include "generators/spec/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

Value combine_lists(const std::string& symbol, const Value& left, const Value& right) {
  if (symbol != "+" && symbol != "*") throw InputError("lists have no operator '" + symbol + "'");
  Value::List items = symbol == "+" ? left.list() : Value::List();
  const Value::List& appended = symbol == "+" ? right.list() : left.list();
  for (std::int64_t i = 0; !appended.empty() && i < (symbol == "+" ? 1 : right.integer()); ++i) {
    items.insert(items.end(), appended.begin(), appended.end());
    if (std::ssize(items) > kMaxListLength) throw InputError("a list is too long");
  }
  return items;
}

}  // namespace

Value apply_operator(const std::string& symbol, const Value& left, const Value& right) {
  const auto equals_left = [&](const Value& other) {
    return left.is_real() && other.is_real() ? left.real() == other.real() : left == other;
  };
  if (symbol == "in") return std::ranges::any_of(right.list(), equals_left);
  if (symbol == "==" || symbol == "!=") return equals_left(right) == (symbol == "==");
  if (left.is<Value::List>()) return combine_lists(symbol, left, right);
  const double a = left.real();
  const double b = right.real();
  if (symbol[0] == '<') return symbol == "<" ? a < b : a <= b;
  if (symbol[0] == '>') return symbol == ">" ? a > b : a >= b;
  if (b == 0 && (symbol[0] == '/' || symbol == "%")) throw InputError("division by zero");
  if (symbol == "/") return a / b;
  double result = a + b;
  if (symbol == "-") result = a - b;
  if (symbol == "*") result = a * b;
  if (symbol == "//") result = std::floor(a / b);
  if (symbol == "%") result = a - std::floor(a / b) * b;
  if (left.is<double>() || right.is<double>()) return result;
  if (std::abs(result) > 0x1p53) throw InputError("a whole number overflows");
  return static_cast<std::int64_t>(result);
}

Value solve(const std::string& symbol, const Value& result, const Value& known,
            bool known_is_right) {
  if (!result.is<std::int64_t>() || !known.is<std::int64_t>()) return {};
  if (symbol == "+") return apply_operator("-", result, known);
  if (symbol == "-")
    return known_is_right ? apply_operator("+", result, known) : apply_operator("-", known, result);
  if (symbol != "*" || known.integer() <= 0) return {};
  return apply_operator("//", apply_operator("+", result, known.integer() - 1), known);
}

std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank) {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  if (dim < -count || dim >= count)
    throw InputError(fmt::format("index {} is outside a list of {}", dim, rank));
  return dim < 0 ? dim + count : dim;
}

Value item_at(const Value& items, std::int64_t index) {
  const std::int64_t position = wrap_dim(index, std::ssize(items.list()));
  return items.list().empty() ? Value(1) : items.list()[position];
}

Value slice(const Value& items, const Value& first, const Value& last) {
  const Value::List& list = items.list();
  const auto bound = [&](const Value& index, std::int64_t fallback) {
    const std::int64_t position = index.is_none() ? fallback : index.integer();
    return std::clamp<std::int64_t>(position < 0 ? position + std::ssize(list) : position, 0,
                                    std::ssize(list));
  };
  const std::int64_t begin = bound(first, 0);
  return Value::List(list.begin() + begin,
                     list.begin() + std::max(begin, bound(last, std::ssize(list))));
}

}  // namespace layoutfuzz
