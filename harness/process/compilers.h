// Kernels that are built on first use wait for a compiler, and that is no hang.
#pragma once

namespace layoutfuzz {

// Whether a descendant of the process is a compiler or a build tool.
bool runs_compiler(int pid);

}  // namespace layoutfuzz
