// The Domain of operators on strided tensors.
#pragma once

#include "generators/domain/domain.h"

namespace layoutfuzz {

std::unique_ptr<Domain> make_tensor_domain(std::shared_ptr<const ProblemSource> source);

}  // namespace layoutfuzz
