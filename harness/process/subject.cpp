#include "harness/process/subject.h"

#include <mutex>

#include "generators/recorded/definitions.h"
#include "support/text.h"

namespace layoutfuzz {

struct Subject::Shared {
  OperatorSetup setup;
  std::mutex mutex;
  std::unique_ptr<const Domain> domain;
  std::optional<std::uint64_t> digest;  // Of the definition.
};

Subject::Subject(OperatorSetup setup) : shared_(std::make_shared<Shared>()) {
  shared_->setup = std::move(setup);
}

Subject::Subject(std::string name, Json definition)
    : Subject(OperatorSetup{std::move(name), std::move(definition)}) {}

const OperatorSetup& Subject::setup() const { return shared_->setup; }

std::string Subject::key() const {
  const std::optional<Guide>& guide = setup().guide;
  const std::scoped_lock lock(shared_->mutex);
  // A reproducer's definition may draw other cases than the campaign's, even with the same spec.
  if (!shared_->digest) shared_->digest = stable_hash(dump_json(definition()));
  return fmt::format("{}\n{}\n{}\n{}", name(), setup().target, guide ? guide->corpus : "",
                     *shared_->digest);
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
