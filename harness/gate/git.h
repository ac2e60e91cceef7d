// Runs git in a folder, without the user's hooks. Each function gives nothing when git fails.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace layoutfuzz {

// Its standard output.
std::optional<std::string> git(const std::filesystem::path& folder,
                               std::vector<std::string> arguments);

// Its one line of output, without the line's end. Nothing too when it prints none.
std::optional<std::string> git_line(const std::filesystem::path& folder,
                                    std::vector<std::string> arguments);

}  // namespace layoutfuzz
