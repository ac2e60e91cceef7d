#include "harness/protocol/board.h"

#include <sys/mman.h>

#include <cstring>

#include "support/errors.h"

namespace layoutfuzz {

FileDescriptor make_memory_file(std::size_t bytes) {
  FileDescriptor file(memfd_create("layoutfuzz", MFD_CLOEXEC));
  if (file.get() < 0 || ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) {
    throw CannotTest(std::string("cannot create shared memory: ") + std::strerror(errno));
  }
  return file;
}

std::shared_ptr<Board> map_board(const FileDescriptor& file) {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED)
    throw CannotTest(std::string("cannot map shared memory: ") + std::strerror(errno));
  return {static_cast<Board*>(memory), [](Board* board) { munmap(board, sizeof(Board)); }};
}

}  // namespace layoutfuzz
