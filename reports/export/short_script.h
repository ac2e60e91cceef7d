// A finding as the script that a person would have written: plain PyTorch, the kernel's public
// call, and only the aids of its plan.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

struct ShortScript {
  std::string text;
  // The expressions that it compares. Both are empty where the call itself fails.
  std::string actual;
  std::string expected;
};

// Nothing for a finding that takes the full script.
std::optional<ShortScript> short_script(const Reproducer& finding, const ScriptPlan& plan,
                                        bool as_test = false);

// Has the finding's scripts call another target, or run on another device.
void retarget(Reproducer& finding, const std::optional<std::string>& target,
              const std::optional<std::string>& device);

}  // namespace layoutfuzz
