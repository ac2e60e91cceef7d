// Values, errors and replies between the core and Python.
#pragma once

#include "oracles/check/kernel.h"
#include "support/errors.h"
#include "targets/python/object.h"

namespace layoutfuzz {

// The Python side raises only errors whose text is meant for the user.
template <class Action>
auto translating_errors(Action action) {
  try {
    return action();
  } catch (const py::Error& error) {
    if (error.is_a("ValueError")) throw InputError(error.message());
    throw CannotTest(error.is_a("ImportError") ? error.message() : error.what());
  }
}

py::Object to_python(const Value& value, const Tensors& tensors);
// Both keep None as a null handle.
py::Object to_python(const Tensors& tensors);
void append_tensors(const py::Object& items, Tensors& tensors);

// Of a Reply in python/layoutfuzz/_worker/reply.py. Positions are faster than names.
struct ReplyField {
  enum : std::uint8_t {
    kEnding,
    kResults,
    kMessage,
    kLog,
    kOrigin,
    kForm,
    kText,
    kIsUnimplemented,
    kFrame
  };
};

// From a Site or None, and from a Reply, of python/layoutfuzz/_worker/reply.py.
std::optional<Site> site_in(const py::Object& record);
Ending ending_in(const py::Object& reply, Device device);

}  // namespace layoutfuzz
