// An operator under test. It never changes, and its copies share one parse of the definition.
#pragma once

#include <memory>

#include "generators/domain/domain.h"
#include "harness/protocol/messages.h"

namespace layoutfuzz {

class Subject {
 public:
  // `definition` is as the Catalog or a reproducer gives it.
  Subject(std::string name, Json definition);

  const std::string& name() const { return setup().name; }
  const Json& definition() const { return setup().definition; }
  // As a reproducer carries it: without what only a search needs.
  Json stored_definition() const;
  const OperatorSetup& setup() const;
  // Tells apart the forms of one operator that a worker may hold at once.
  std::string key() const;

  // Parsed at first use, since most of a thousand operators never fail. Throws an InputError.
  const Domain& domain() const;
  bool is_tensor_operator() const { return domain_kind_of(definition()) == DomainKind::kTensor; }
  bool is_recorded() const;
  // Whether its spec comes with layoutfuzz.
  bool is_bundled() const;
  // The target that its spec names as the reference; empty for native PyTorch and for itself.
  std::string other_reference() const;

  // The same operator as another target has it.
  Subject on_target(std::string target) const;
  Subject guided_by(Guide guide) const;

 private:
  struct Shared;
  explicit Subject(OperatorSetup setup);

  std::shared_ptr<Shared> shared_;
};

}  // namespace layoutfuzz
