#include "tests/fuzz/harness.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace layoutfuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  fs::path path = fs::temp_directory_path() / ("layoutfuzz-fuzzer-" + std::to_string(getpid()));

  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

}  // namespace

fs::path write_scratch_file(const fs::path& name, std::string_view bytes) {
  static const ScratchFolder folder;
  fs::path file = folder.path / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace layoutfuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    layoutfuzz::exercise({reinterpret_cast<const char*>(data), size});
  } catch (const layoutfuzz::InputError&) {
    if (std::getenv("LAYOUTFUZZ_MUST_ACCEPT") != nullptr) throw;
  }
  return 0;
}
