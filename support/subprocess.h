// Starts programs from a list of words. No shell reads them, so nothing is quoted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace layoutfuzz {

struct SpawnOptions {
  std::map<std::string, std::string> variables;  // Added to the environment; "" removes one.
  // The parent's descriptor for each of the child's. A standard stream without one is /dev/null.
  std::map<int, int> descriptors;
  bool has_own_group = false;  // So that Ctrl-C does not reach it.
};

// Looks for the program on the PATH, and returns its process id. Throws CannotTest.
int spawn_process(std::vector<std::string> words, const SpawnOptions& options);

// Makes this process that program. Throws CannotTest.
[[noreturn]] void replace_process(std::vector<std::string> words,
                                  const std::map<std::string, std::string>& variables);

// Its standard output; nothing unless it starts and exits with status 0.
std::optional<std::string> output_of(std::vector<std::string> words);

}  // namespace layoutfuzz
