// The host of a worker that lives in the user's own interpreter. It converts arguments and results;
// python/layoutfuzz/_worker/host.py does the loading.
#pragma once

#include "targets/python/object.h"
#include "targets/target.h"

namespace layoutfuzz {

std::unique_ptr<Host> make_python_host(py::Object host);

}  // namespace layoutfuzz
