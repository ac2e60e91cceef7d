#include "generators/domain/domain.h"

#include "generators/domain/tensor_domain.h"
#include "generators/domain/tile_domain.h"

namespace layoutfuzz {

std::unique_ptr<Domain> make_domain(const Json& definition) {
  const auto name = optional_as<std::string>(definition, "domain", "tensor");
  if (name == "tensor") return make_tensor_domain(definition);
  if (name == "tile") return make_tile_domain(definition);
  throw InputError("unknown domain '" + name + "'");
}

}  // namespace layoutfuzz
