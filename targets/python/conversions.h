// Values, errors and replies between the core and Python.
#pragma once

#include <pybind11/pybind11.h>

#include "oracles/check/kernel.h"
#include "support/errors.h"

namespace layoutfuzz {

namespace py = pybind11;

// The Python side raises only errors whose text is meant for the user.
template <class Action>
auto translating_errors(Action action) {
  try {
    return action();
  } catch (py::error_already_set& error) {
    const auto message = py::str(error.value())
                             .attr("encode")("utf-8", "backslashreplace")
                             .template cast<std::string>();
    if (error.matches(PyExc_ValueError)) throw InputError(message);
    throw CannotTest(error.matches(PyExc_ImportError) ? message : error.what());
  }
}

py::object to_python(const Value& value, const Tensors& tensors);
// Both keep None as a null handle.
py::list to_python(const Tensors& tensors);
void append_tensors(const py::handle& items, Tensors& tensors);

// From a Site or None, and from a Reply, of python/layoutfuzz/_worker/reply.py.
std::optional<Site> site_in(const py::handle& record);
Ending ending_in(const py::tuple& reply, Device device);

}  // namespace layoutfuzz
