#ifdef LAYOUTFUZZ_HAS_PYTHON

#include "targets/torch/python_tensor.h"

#include <torch/csrc/autograd/python_variable.h>

#include "targets/torch/conversions.h"

namespace layoutfuzz {

PyObject* to_python_tensor(const TensorHandle& tensor) {
  const at::Tensor shared = to_torch(tensor);
  return THPVariable_Wrap(shared);
}

TensorHandle from_python_tensor(PyObject* object) { return handle_of(THPVariable_Unpack(object)); }

}  // namespace layoutfuzz

#endif
