// The worker as an extension of the user's own interpreter.
#include <Python.h>

#include "harness/worker/server.h"
#include "targets/python/python_host.h"
#include "targets/torch/torch_table.h"

namespace layoutfuzz {
namespace {

// serve(host, address of the bridge's table, control socket)
py::Object serve(const py::Object& arguments) {
  const auto table = arguments[1].as<std::uintptr_t>();
  use_bridge(*reinterpret_cast<const LfbTable*>(table));  // NOLINT(performance-no-int-to-ptr)
  serve_forks(*make_python_host(arguments[0]), arguments[2].as<int>());
}

}  // namespace
}  // namespace layoutfuzz

PyMODINIT_FUNC PyInit__core() {  // NOLINT(bugprone-reserved-identifier): Python's own rule.
  using layoutfuzz::py::Object;
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "layoutfuzz._core", nullptr, -1};
  Object core = Object::steal(PyModule_Create(&definition));
  core.set_attr("serve", Object::function(layoutfuzz::serve));
  return core.release();
}
