// The record of where a finding was made. It is meant to be pasted into a public issue, so it holds
// no token, user name or host name.
#pragma once

#include <string>

#include "support/json_fwd.h"

namespace layoutfuzz {

std::string layoutfuzz_version();

// The OS, the CPU and allow-listed variables, joined with what a worker told of its packages and
// GPU.
Json record_environment(const Json& from_worker);

// Writes the home folder as "~".
std::string without_home(std::string text);
// The reverse, for a path or a list of paths joined by colons.
std::string with_home(const std::string& paths);
// For text that is only read: in a path, the user's name and the host's become USER and HOST too.
std::string anonymous(const std::string& word);
// The reverse, as if this user had written the path on this host.
std::string with_own_names(const std::string& path);

}  // namespace layoutfuzz
