#include "harness/target/size_learner.h"

#include "generators/case/case_json.h"
#include "generators/recorded/recorded_source.h"

namespace layoutfuzz {
namespace {

Reception reception_in(const Verdict& verdict) {
  if (verdict.why == Reason::kGuessStrays || verdict.why == Reason::kGuessDied)
    return Reception::kStrays;
  if (verdict.outcome == Outcome::kFailed)
    return verdict.in_family(Family::kError) != nullptr ? Reception::kRefused : Reception::kStrays;
  const bool has_run = verdict.outcome != Outcome::kDeclined && verdict.has_reached_kernel();
  return has_run ? Reception::kClean : Reception::kRefused;
}

Json learn_on(CaseRunner& runner, const std::string& name, const Json& forward) {
  // What the kernel does with its own memory decides, whatever the reference.
  Json alone = forward;
  alone["spec"]["reference"] = "self";
  const Subject tried(name + " alone", std::move(alone));
  return learn_definition(forward, [&](const Call& call) {
    return reception_in(runner.check(tried, to_json(Case{call, {}}), false, runner.timeout()));
  });
}

}  // namespace

std::int64_t SizeLearner::opening_cases(const Subject& subject) {
  if (!has_sizes_to_learn(subject.definition())) return INT64_MAX;
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = opening_cases_.try_emplace(subject.name());
  if (is_new) known->second = kGroupSize * RecordedSource(subject.definition()).opening_groups();
  return known->second;
}

Subject SizeLearner::learnt(CaseRunner& runner, const Subject& subject) {
  if (!has_sizes_to_learn(subject.definition())) return subject;
  const std::string name = recorded_part_of(subject.definition()).entry.op;
  Entry& entry = [&]() -> Entry& {
    const std::scoped_lock lock(mutex_);
    return entries_[name];
  }();
  const std::scoped_lock lock(entry.mutex);
  if (!entry.subjects.contains(name))
    entry.subjects.try_emplace(name, name, learn_on(runner, name, catalog_.definitions().at(name)));
  if (!entry.subjects.contains(subject.name())) {
    entry.subjects.try_emplace(subject.name(), subject.name(),
                               recorded_backward(entry.subjects.at(name).definition()).value());
  }
  return entry.subjects.at(subject.name());
}

}  // namespace layoutfuzz
