// `shrink`: turns one stored or hand-written case into a finding, and saves that in a campaign.
#pragma once

#include "harness/target/target_options.h"
#include "harness/triage/isolation.h"
#include "support/notify.h"

namespace layoutfuzz {

struct ShrinkOptions {
  std::filesystem::path file;
  std::filesystem::path out;  // Empty for a new default folder.
  std::int64_t budget = kDefaultShrinkBudget;
  std::string command;  // As typed, for the record.
};

struct ShrinkEvents {
  Notify notify;
  std::function<void(const Reproducer&, const std::filesystem::path& file)> found;
};

// Returns the verdict of the case before shrinking. Unless that is a failure, nothing is saved.
// Throws for a case that is invalid, is declined or could not run.
Verdict shrink_case(const TargetOptions& target_options, const ShrinkOptions& options,
                    const ShrinkEvents& events);

}  // namespace layoutfuzz
