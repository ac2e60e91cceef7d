// Which operators a change to a git checkout may affect. In doubt, it says all of them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/process/loaded_code.h"

namespace layoutfuzz {

struct Selection {
  std::vector<std::string> operators;
  std::string reason;  // Why all were selected; empty otherwise.
};

// Compares the working tree of the checkout around `folder` with `revision`. It selects all unless
// git can vouch for the `loaded` code, and for what that code may load later. A source file belongs
// to an operator when it is named after it; docs/ci.md gives the rules.
Selection changed_operators(const std::filesystem::path& folder, const std::string& revision,
                            const std::vector<std::string>& operators, const LoadedCode& loaded);

}  // namespace layoutfuzz
