// Which code and which operators a gate tests.
#pragma once

#include "harness/campaign/operator_choice.h"
#include "reports/formats/baseline.h"

namespace layoutfuzz {

// What the worker has loaded, and the files that only the supervisor knows of.
LoadedCode loaded_code(const OpenTarget& target, const TargetOptions& options,
                       const std::vector<Subject>& subjects);

// Warns too when the working directory's checkout holds another copy of it.
void announce_loaded_code(const LoadedCode& loaded, const Notify& notify);

// Drops the operators whose source is sure to be as it was at `revision`.
void keep_changed(OperatorChoice& choice, const std::string& target, const std::string& revision,
                  const LoadedCode& loaded, const Notify& notify);

// Those in the baseline that the patterns ask for, and that have left the target or the specs.
std::vector<std::string> withdrawn_operators(const Baseline& baseline, const OpenTarget& target,
                                             const std::vector<std::string>& patterns);

}  // namespace layoutfuzz
