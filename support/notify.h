#pragma once

#include <functional>
#include <string>

namespace layoutfuzz {

// Tells the user something that is no result and no error, in one line.
using Notify = std::function<void(const std::string&)>;

}  // namespace layoutfuzz
