// From an instruction of this process to its source line, for code that was built with -g.
#pragma once

#include "oracles/site/trace.h"
#include "oracles/verdict/site.h"

namespace layoutfuzz {

struct LoadedLibrary {
  std::string path;
  Address base = 0;
  Address end = 0;
  bool is_runtime = false;  // As libc is: what it does, it does for its caller.

  bool holds(Address instruction) const { return instruction >= base && instruction < end; }
};

// The runtimes, and the libraries with line information that may hold a kernel.
std::vector<LoadedLibrary> traceable_libraries();

// The innermost inlined frame outside the system's and PyTorch's headers. It needs addr2line.
std::optional<Site> source_line_of(const LoadedLibrary& library, Address instruction);

}  // namespace layoutfuzz
