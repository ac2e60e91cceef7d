// Has the system kill a process group when this object, or this process, ends in any way. Unlike a
// socket that closes, it needs nothing of the group, which may hang in a kernel or an import.
#pragma once

#include <fcntl.h>

#include <array>
#include <csignal>

#include "support/file_descriptor.h"

namespace layoutfuzz {

class Lifeline {
 public:
  Lifeline() = default;
  // Whichever end of a pipe closes first, the other signals its owner.
  explicit Lifeline(int group) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    ends_ = {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
    for (const int end : ends) {
      fcntl(end, F_SETOWN, -group);
      fcntl(end, F_SETSIG, SIGKILL);
      fcntl(end, F_SETFL, O_ASYNC);
    }
  }

 private:
  std::array<FileDescriptor, 2> ends_;
};

}  // namespace layoutfuzz
