// A started target: its workers' parent, one worker, and what that worker told of it.
#pragma once

#include "harness/target/size_learner.h"
#include "harness/target/survey.h"
#include "harness/target/target_options.h"
#include "support/notify.h"

namespace layoutfuzz {

// A target or an operator proves wrong only once a worker runs. By these, the caller can still say
// where the name was written.
struct TargetNameError : InputError {
  using InputError::InputError;
};
struct OperatorNameError : InputError {
  using InputError::InputError;
};

// What came of an operator list.
struct Listing {
  std::vector<std::string> unknown;  // Names that no operator of the target has.
  // Those of a plain list are the user's choice. A routing file only says what the target has.
  NamedOperators named;
  bool is_routing = false;
};

struct OpenTarget {
  // `notify` hears of listed operators that cannot be fuzzed. Workers run under `wrapper`.
  OpenTarget(const Settings& settings, const Specs& specs, const Notify& notify,
             const Command& wrapper = {}, bool expects_findings = false);

  const Settings& settings() const { return launcher.settings(); }
  // As Survey::select. Throws an OperatorNameError for a pattern that matches no spec.
  std::vector<Subject> select(const std::vector<std::string>& patterns) const;

  Launcher launcher;
  Runner runner;
  Survey survey;
  std::optional<std::vector<std::string>> own_offer;  // Before a list narrowed it.
  Listing listing;
  SizeLearner sizes{survey.catalog};
};

}  // namespace layoutfuzz
