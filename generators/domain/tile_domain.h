// Tile layouts as a Domain.
#pragma once

#include "generators/domain/domain.h"

namespace layoutfuzz {

std::unique_ptr<Domain> make_tile_domain(const Json& definition);

}  // namespace layoutfuzz
