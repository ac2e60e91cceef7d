// How a kernel that compiles at run time may get its code. docs/large-libraries.md has the reasons.
#pragma once

namespace layoutfuzz {

struct Compiling {
  // A generic kernel is not specialised to its arguments. Its failure is only a suspicion.
  bool allows_generic = false;
  bool may_compile = true;
};

// What some calls did.
struct CompilerUse {
  bool has_compiled = false;
  bool has_launched_generic = false;
};

// Thrown by a call that may not compile, and has no compiled kernel. It is no std::exception, which
// would pass for the kernel's error.
struct NotCompiled {};

}  // namespace layoutfuzz
