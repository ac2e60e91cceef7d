// An argument of an operator, or the result of a spec expression: a Python-like value.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "generators/case/layout.h"

namespace layoutfuzz {

// A position in Call::tensors.
struct TensorRef {
  std::size_t index = 0;
  bool operator==(const TensorRef&) const = default;
};

// Dtypes, memory formats and the like are strings, named as in `torch.<name>`.
class Value {
 public:
  using List = std::vector<Value>;

  Value() = default;
  // Implicit, so that values read like the Python they stand for.
  // NOLINTBEGIN(google-explicit-constructor)
  Value(bool flag) : data_(flag) {}
  Value(int number) : data_(std::int64_t{number}) {}
  Value(std::int64_t number) : data_(number) {}
  Value(double number) : data_(number) {}
  Value(std::complex<double> number) : data_(number) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(const char* text) : data_(std::string(text)) {}
  Value(TensorRef tensor) : data_(tensor) {}
  Value(List items) : data_(std::move(items)) {}
  Value(const Dims& dims) : data_(List(dims.begin(), dims.end())) {}
  // NOLINTEND(google-explicit-constructor)

  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&data_);
  }
  template <class T>
  bool is() const {
    return std::holds_alternative<T>(data_);
  }
  bool is_none() const { return is<std::monostate>(); }
  bool is_real() const { return is<bool>() || is<std::int64_t>() || is<double>(); }
  // A list of whole numbers.
  bool is_dims() const;

  // Each throws an InputError when the value is of another type.
  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  const List& list() const;
  Dims dims() const;

  bool truthy() const;
  std::string repr() const;

  bool operator==(const Value& other) const;

 private:
  [[noreturn]] void refuse(const char* expected) const;

  std::variant<std::monostate, bool, std::int64_t, double, std::complex<double>, std::string,
               TensorRef, List>
      data_;
};

}  // namespace layoutfuzz
