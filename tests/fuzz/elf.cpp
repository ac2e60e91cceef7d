// Reads what a `lib:` target says about itself. A damaged file just says nothing.
#include "support/elf_file.h"
#include "tests/fuzz/harness.h"

namespace layoutfuzz {

void exercise(std::string_view input) {
  const std::filesystem::path library = write_scratch_file("kernel.so", input);
  read_dynamic_names(library);
  has_line_table(library);
}

}  // namespace layoutfuzz
