#include "targets/python/object.h"

#include <Python.h>

namespace layoutfuzz::py {
namespace {

using Body = std::function<Object(const Object&)>;

// For results that say nothing of an error by themselves.
template <class Result>
Result unless_raised(Result result) {
  if (PyErr_Occurred() != nullptr) throw Error::fetch();
  return result;
}

Body* body_in(PyObject* capsule) {
  return static_cast<Body*>(PyCapsule_GetPointer(capsule, nullptr));
}

PyObject* call_body(PyObject* capsule, PyObject* arguments) {
  try {
    return (*body_in(capsule))(Object::borrow(arguments)).release();
  } catch (const Error& error) {
    error.raise_again();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace

Object::Object() : Object(borrow(Py_None)) {}
Object::Object(bool flag) : Object(steal(PyBool_FromLong(flag ? 1 : 0))) {}
Object::Object(std::int64_t number) : Object(steal(PyLong_FromLongLong(number))) {}
Object::Object(double number) : Object(steal(PyFloat_FromDouble(number))) {}
Object::Object(std::complex<double> number)
    : Object(steal(PyComplex_FromDoubles(number.real(), number.imag()))) {}
Object::Object(const std::string& text)
    : Object(steal(PyUnicode_FromStringAndSize(text.data(), std::ssize(text)))) {}
Object::Object(const Object& other) : pointer_(other.pointer_) { Py_XINCREF(pointer_); }
Object::~Object() { Py_XDECREF(pointer_); }

Object Object::steal(PyObject* pointer) {
  if (pointer == nullptr) throw Error::fetch();
  return Object(pointer);
}

Object Object::borrow(PyObject* pointer) {
  Py_XINCREF(pointer);
  return steal(pointer);
}

Object Object::module(const char* name) { return steal(PyImport_ImportModule(name)); }
Object Object::list() { return steal(PyList_New(0)); }

Object Object::tuple(std::initializer_list<Object> items) {
  Object made = steal(PyTuple_New(std::ssize(items)));
  Py_ssize_t index = 0;
  for (Object item : items) PyTuple_SetItem(made.get(), index++, item.release());
  return made;
}

Object Object::bytes(const std::string& content) {
  return steal(PyBytes_FromStringAndSize(content.data(), std::ssize(content)));
}

Object Object::capsule(void* pointer) { return steal(PyCapsule_New(pointer, nullptr, nullptr)); }

Object Object::function(Body body) {
  static PyMethodDef method{"layoutfuzz", call_body, METH_VARARGS, nullptr};
  const auto release = [](PyObject* capsule) { delete body_in(capsule); };
  const Object owner = steal(PyCapsule_New(new Body(std::move(body)), nullptr, release));
  return steal(PyCFunction_New(&method, owner.get()));
}

bool Object::is_none() const { return pointer_ == Py_None; }
Object Object::attr(const char* name) const {
  return steal(PyObject_GetAttrString(pointer_, name));
}
void Object::set_attr(const char* name, const Object& value) const {
  unless_raised(PyObject_SetAttrString(pointer_, name, value.get()));
}
void Object::append(const Object& item) const {
  if (PyList_Append(pointer_, item.get()) != 0) throw Error::fetch();
}
Object Object::operator[](std::int64_t index) const {
  return steal(PySequence_GetItem(pointer_, index));
}

std::vector<Object> Object::items() const {
  std::vector<Object> found;
  const Py_ssize_t count = unless_raised(PySequence_Size(pointer_));
  for (Py_ssize_t index = 0; index < count; ++index) found.push_back((*this)[index]);
  return found;
}

Object Object::call(const Object& arguments) const {
  return steal(PyObject_CallObject(pointer_, arguments.get()));
}

bool Object::is_true() const { return unless_raised(PyObject_IsTrue(pointer_)) != 0; }
// An address may need all 64 bits.
std::int64_t Object::integer() const {
  return static_cast<std::int64_t>(unless_raised(PyLong_AsUnsignedLongLongMask(pointer_)));
}
double Object::real() const { return unless_raised(PyFloat_AsDouble(pointer_)); }
void* Object::capsule_pointer() const {
  return unless_raised(PyCapsule_GetPointer(pointer_, nullptr));
}

std::string Object::text() const {
  const Object encoded = steal(PyUnicode_AsEncodedString(pointer_, "utf-8", "backslashreplace"));
  return {PyBytes_AsString(encoded.get()), static_cast<std::size_t>(PyBytes_Size(encoded.get()))};
}

Error Error::fetch() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  Object exception = Object::steal(value);
  const Object printer = Object::module("traceback");
  const Object join = Object("").attr("join");
  const Object summary = join(printer.attr("format_exception_only")(exception));
  const Object frames = join(printer.attr("format_tb")(exception.attr("__traceback__")));
  std::string text = summary.as<std::string>() + frames.as<std::string>();
  text.pop_back();  // The last line's end.
  return {text, std::move(exception)};
}

bool Error::is_a(const char* name) const {
  const Object type = Object::module("builtins").attr(name);
  return PyErr_GivenExceptionMatches(exception_.get(), type.get()) != 0;
}

std::string Error::message() const {
  return Object::steal(PyObject_Str(exception_.get())).as<std::string>();
}

void Error::raise_again() const {
  PyErr_SetObject(exception_.attr("__class__").get(), exception_.get());
}

}  // namespace layoutfuzz::py
