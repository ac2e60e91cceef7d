#include "generators/domain/domain.h"

#include "generators/domain/tensor_domain.h"
#include "generators/domain/tile_domain.h"
#include "generators/draw/spec_source.h"
#include "generators/tile/tile_json.h"

namespace layoutfuzz {

const Operator* Domain::tensor_operator() const {
  return source() != nullptr ? &source()->op() : nullptr;
}

DomainKind domain_kind_of(const Json& definition) {
  const auto name = optional_as<std::string>(definition, "domain", "tensor");
  if (name == "tensor") return DomainKind::kTensor;
  if (name == tile::kDomainName) return DomainKind::kTile;
  throw InputError("unknown domain '" + name + "'");
}

std::unique_ptr<Domain> make_domain(const Json& definition) {
  if (domain_kind_of(definition) == DomainKind::kTile) return make_tile_domain(definition);
  return make_tensor_domain(std::make_shared<SpecSource>(make_operator(definition)));
}

}  // namespace layoutfuzz
