// Where this installation keeps the program that workers run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/formats/settings.h"

namespace layoutfuzz {

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> variables;  // Added to the environment; "" removes one.
};

// Runs one of our modules in the user's own Python. No words where the build has no package.
// `search_path` comes between ours and the inherited one.
Command python_command(const std::string& module, const std::string& search_path = "");

// The user's own Python where the build has the package, else layoutfuzz-worker. The program finds
// its channel at kControlSocket.
Command worker_command(const Settings& settings);

}  // namespace layoutfuzz
