#include "generators/case/value.h"

#include <algorithm>
#include <cmath>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz {
namespace {

std::string float_repr(double number) {
  if (std::isnan(number)) return "float('nan')";
  if (std::isinf(number)) return number > 0 ? "float('inf')" : "float('-inf')";
  const std::string digits = shortest_decimal(number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

bool Value::is_dims() const {
  return is<List>() && std::ranges::all_of(list(), &Value::is<std::int64_t>);
}

std::int64_t Value::integer() const {
  if (const auto* number = get_if<std::int64_t>()) return *number;
  if (const auto* flag = get_if<bool>()) return *flag ? 1 : 0;
  refuse("a whole number");
}

double Value::real() const {
  if (const auto* number = get_if<double>()) return *number;
  if (!is_real()) refuse("a number");
  return static_cast<double>(integer());
}

const std::string& Value::text() const {
  if (const auto* text = get_if<std::string>()) return *text;
  refuse("a string");
}

const Value::List& Value::list() const {
  if (const auto* items = get_if<List>()) return *items;
  refuse("a list");
}

Dims Value::dims() const {
  Dims dims;
  dims.reserve(list().size());
  for (const Value& item : list()) dims.push_back(item.integer());
  return dims;
}

bool Value::truthy() const {
  if (is_real()) return real() != 0;
  if (is<List>()) return !list().empty();
  return is<std::string>() ? !text().empty() : !is_none();
}

std::string Value::repr() const {
  if (is_none()) return "None";
  if (is<bool>()) return truthy() ? "True" : "False";
  if (is<std::int64_t>()) return std::to_string(integer());
  if (is<double>()) return float_repr(real());
  if (is<std::string>()) return "'" + text() + "'";
  if (const auto* tensor = get_if<TensorRef>()) return fmt::format("<tensor {}>", tensor->index);
  if (const auto* number = get_if<std::complex<double>>()) {
    return fmt::format("complex({}, {})", float_repr(number->real()), float_repr(number->imag()));
  }
  std::vector<std::string> items;
  for (const Value& item : list()) items.push_back(item.repr());
  return "[" + join(items) + "]";
}

bool Value::operator==(const Value& other) const {
  const bool both_nan =
      is<double>() && other.is<double>() && std::isnan(real()) && std::isnan(other.real());
  return both_nan || data_ == other.data_;
}

void Value::refuse(const char* expected) const {
  throw InputError(fmt::format("expected {}, not {}", expected, repr().substr(0, 60)));
}

}  // namespace layoutfuzz
