// Kernels with known faults, made of copies alone so that every device can run them.
#pragma once

#include "generators/spec/planted_fault.h"
#include "targets/target.h"

namespace layoutfuzz {

std::unique_ptr<Target> make_planted_target(PlantedFault fault);

}  // namespace layoutfuzz
