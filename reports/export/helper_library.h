// Completes a script with the imports and the helpers that it names, and no others.
#pragma once

#include <string>

namespace layoutfuzz {

struct ScriptSupport {
  std::string imports;
  std::string definitions;
};

// From helpers.py, and from the Python package's repairs to Triton's interpreter.
ScriptSupport support_for(const std::string& code);

// Whether a variable of this name would hide a helper or a module.
bool is_helper_name(const std::string& name);

}  // namespace layoutfuzz
