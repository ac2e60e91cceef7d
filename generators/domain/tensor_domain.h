// The Domain of operators on strided tensors.
#pragma once

#include "generators/domain/domain.h"
#include "generators/spec/operator.h"

namespace layoutfuzz {

std::unique_ptr<Domain> make_tensor_domain(Operator op);

}  // namespace layoutfuzz
