// Tensors as Python objects. Only a build with Python has it. The caller holds the GIL.
#pragma once

#include <Python.h>

#include "oracles/memory/framework.h"

namespace layoutfuzz {

// A new reference.
PyObject* to_python_tensor(const TensorHandle& tensor);
// `object` must be a torch.Tensor.
TensorHandle from_python_tensor(PyObject* object);

}  // namespace layoutfuzz
