// What the forms of one operator have in common.
#pragma once

#include <string>

#include "generators/spec/backward.h"

namespace layoutfuzz {

// "aten::add" for aten::add_.Tensor. A backward pass has kernels of its own.
inline std::string bare_operator(const std::string& op) {
  if (is_backward_name(op)) return op;
  std::string name = op.substr(0, op.find('.', op.rfind(':') + 1));
  if (name.ends_with('_')) name.pop_back();
  return name;
}

}  // namespace layoutfuzz
