// A reference to a Python object, over the stable ABI so that one build serves every Python.
// pybind11 cannot keep to that ABI. The caller holds the GIL.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

struct _object;  // NOLINT(bugprone-reserved-identifier): Python's own name.

namespace layoutfuzz::py {

class Object {
 public:
  // None.
  Object();
  // Implicit, so that a call reads as it would in Python.
  // NOLINTBEGIN(google-explicit-constructor)
  Object(bool flag);
  Object(int number) : Object(std::int64_t{number}) {}
  Object(std::int64_t number);
  Object(double number);
  Object(std::complex<double> number);
  Object(const std::string& text);
  Object(const char* text) : Object(std::string(text)) {}
  template <class Item>
  Object(const std::vector<Item>& items) : Object(list()) {
    for (const Item& item : items) append(item);
  }
  // NOLINTEND(google-explicit-constructor)
  Object(const Object& other);
  Object(Object&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
  Object& operator=(Object other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Object();

  // Takes over a result of the C API, and throws the pending Error for null.
  static Object steal(_object* pointer);
  static Object borrow(_object* pointer);
  static Object module(const char* name);
  static Object list();
  static Object tuple(std::initializer_list<Object> items);
  static Object bytes(const std::string& content);
  static Object capsule(void* pointer);
  // `body` gets the tuple of arguments. What it throws is raised in Python.
  static Object function(std::function<Object(const Object& arguments)> body);

  _object* get() const { return pointer_; }
  _object* release() { return std::exchange(pointer_, nullptr); }
  bool is_none() const;
  Object attr(const char* name) const;
  void set_attr(const char* name, const Object& value) const;
  void append(const Object& item) const;
  Object operator[](std::int64_t index) const;
  // Of a sequence.
  std::vector<Object> items() const;

  template <class... Arguments>
  Object operator()(const Arguments&... arguments) const {
    return call(tuple({Object(arguments)...}));
  }

  // As a bool, a number, a string, a capsule's pointer, or a vector of those.
  template <class Type>
  Type as() const {
    if constexpr (std::same_as<Type, bool>) {
      return is_true();
    } else if constexpr (std::integral<Type>) {
      return static_cast<Type>(integer());
    } else if constexpr (std::floating_point<Type>) {
      return real();
    } else if constexpr (std::same_as<Type, std::string>) {
      return text();
    } else if constexpr (std::same_as<Type, void*>) {
      return capsule_pointer();
    } else {
      Type converted;
      for (const Object& item : items()) converted.push_back(item.as<typename Type::value_type>());
      return converted;
    }
  }

 private:
  explicit Object(_object* pointer) : pointer_(pointer) {}

  Object call(const Object& arguments) const;
  bool is_true() const;
  std::int64_t integer() const;
  double real() const;
  std::string text() const;
  void* capsule_pointer() const;

  _object* pointer_;
};

// A Python exception on its way through C++. what() has its type and its traceback.
class Error : public std::runtime_error {
 public:
  // Takes the pending one.
  static Error fetch();

  // `name` is that of a builtin type.
  bool is_a(const char* name) const;
  std::string message() const;
  void raise_again() const;

 private:
  Error(const std::string& text, Object exception)
      : std::runtime_error(text), exception_(std::move(exception)) {}

  Object exception_;
};

}  // namespace layoutfuzz::py
