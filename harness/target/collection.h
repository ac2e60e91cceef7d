// Targets that are whole libraries: recorded:DIR, specs and ops:NAMESPACE.
#pragma once

#include "harness/target/survey.h"
#include "harness/target/target_options.h"

namespace layoutfuzz {

// Adds the recorded entry points to the catalog, and says what such a target offers. Any other
// target's survey stays as it is. Throws an InputError.
void survey_collection(const std::string& target, const Specs& specs, Survey& survey);

}  // namespace layoutfuzz
