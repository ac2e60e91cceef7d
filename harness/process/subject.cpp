#include "harness/process/subject.h"

#include <mutex>

#include "generators/recorded/definitions.h"
#include "support/text.h"

namespace layoutfuzz {

struct Subject::Shared {
  OperatorSetup setup;
  std::mutex mutex;
  std::unique_ptr<const Domain> domain;
};

Subject::Subject(OperatorSetup setup) : shared_(std::make_shared<Shared>()) {
  shared_->setup = std::move(setup);
}

Subject::Subject(std::string name, Json definition)
    : Subject(OperatorSetup{std::move(name), std::move(definition)}) {}

const OperatorSetup& Subject::setup() const { return shared_->setup; }

std::string Subject::key() const {
  const std::optional<Guide>& guide = setup().guide;
  // Reproducers of one recorded entry point may each have a spec of their own.
  const bool is_guessed = definition().contains("spec") && definition()["spec"].contains("guessed");
  return fmt::format("{}\n{}\n{}\n{}", name(), setup().target, guide ? guide->corpus : "",
                     is_guessed ? stable_hash(dump_json(definition()["spec"])) : 0);
}

Json Subject::stored_definition() const {
  Json stored = definition();
  stored.erase(kRecordedKey);
  return stored;
}

const Domain& Subject::domain() const {
  const std::scoped_lock lock(shared_->mutex);
  if (!shared_->domain) shared_->domain = make_domain(definition());
  return *shared_->domain;
}

bool Subject::is_recorded() const { return definition().contains(kRecordedKey); }

bool Subject::is_bundled() const { return optional_as(definition(), "bundled", true); }

std::string Subject::other_reference() const {
  const std::string reference = definition().value("spec", Json::object()).value("reference", "");
  return reference == "self" ? "" : reference;
}

Subject Subject::on_target(std::string target) const {
  return Subject(OperatorSetup{name(), definition(), std::move(target), setup().guide});
}

Subject Subject::guided_by(Guide guide) const {
  return Subject(OperatorSetup{name(), definition(), setup().target, std::move(guide)});
}

}  // namespace layoutfuzz
