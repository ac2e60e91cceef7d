// The worker as an extension of the user's own interpreter.
#include "harness/worker/server.h"
#include "targets/python/python_host.h"

PYBIND11_MODULE(_core, module) {  // NOLINT: the macro's own code.
  module.def("serve", [](pybind11::object host, int control_socket) {
    layoutfuzz::serve_forks(*layoutfuzz::make_python_host(std::move(host)), control_socket);
  });
}
