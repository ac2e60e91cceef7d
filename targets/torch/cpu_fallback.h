// Sees which operators a vendor's backend leaves to PyTorch's boxed CPU fallback.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace layoutfuzz {

// Runs `work`, and gives the base name of each operator that fell back on this thread.
std::vector<std::string> cpu_fallbacks_in(const std::function<void()>& work);

}  // namespace layoutfuzz
