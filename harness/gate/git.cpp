#include "harness/gate/git.h"

#include "support/subprocess.h"

namespace layoutfuzz {

std::optional<std::string> git(const std::filesystem::path& folder,
                               std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"git", "-C", folder.string(), "-c", "core.hooksPath=/dev/null"});
  return output_of(std::move(arguments));
}

std::optional<std::string> git_line(const std::filesystem::path& folder,
                                    std::vector<std::string> arguments) {
  std::optional<std::string> line = git(folder, std::move(arguments));
  if (!line || line->empty()) return std::nullopt;
  line->pop_back();
  return line;
}

}  // namespace layoutfuzz
