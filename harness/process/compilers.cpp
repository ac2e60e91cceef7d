#include "harness/process/compilers.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "support/text.h"

namespace layoutfuzz {
namespace {

bool is_compiler(int pid) {
  // The system cuts a name at 15 letters, so a cross compiler is known by its cc1 or ld.
  constexpr std::array kNames{"cc",    "c++",   "gcc*", "g++*",  "cc1*",  "clang*", "nvcc",
                              "ptxas", "hipcc", "ld",   "ninja", "cmake", "make"};
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", pid)) >> name;
  return std::ranges::any_of(
      kNames, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

}  // namespace

bool runs_compiler(int pid) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), gone);
       !gone && thread != end(thread); thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) {
      if (is_compiler(child) || runs_compiler(child)) return true;
    }
  }
  return false;
}

}  // namespace layoutfuzz
