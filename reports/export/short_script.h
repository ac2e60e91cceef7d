// A finding as the script that a person would have written: plain PyTorch, the kernel's public
// call, and only the aids of its plan.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// What a script asserts to be equal.
struct Compared {
  // Expressions. Both are empty where the call itself fails.
  std::string actual;
  std::string expected;
  bool is_one_element = false;     // Of a result.
  bool has_random_inputs = false;  // So it expects other values than the harness did.
};

struct ShortScript {
  std::string text;
  Compared compared;
  bool must_import_kernel =
      false;  // It sets up what has no effect on one that is imported already.
};

// The symptom that a short script checks. A store past the kernel's own allocation takes a helper
// to see, so the wrong result that comes with it serves instead.
const Symptom* scripted_symptom(const Reproducer& finding);

// Nothing for a finding that takes the full script.
std::optional<ShortScript> short_script(const Reproducer& finding, const ScriptPlan& plan,
                                        bool as_test = false);

// Has the finding's scripts call another target, or run on another device.
void retarget(Reproducer& finding, const std::optional<std::string>& target,
              const std::optional<std::string>& device);

}  // namespace layoutfuzz
