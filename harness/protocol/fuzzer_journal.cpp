#include "harness/protocol/fuzzer_journal.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "generators/case/choice_source.h"
#include "support/errors.h"
#include "support/file_descriptor.h"
#include "support/text.h"

namespace layoutfuzz {

std::uint64_t key_of(const std::string& op, const FuzzerInput& input) {
  const std::string_view bytes(reinterpret_cast<const char*>(input.data()), input.size());
  return std::max<std::uint64_t>(1, combine_seeds(stable_hash(op), stable_hash(bytes)));
}

std::shared_ptr<FuzzerJournal> map_journal(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* memory = file.get() < 0 ? MAP_FAILED
                                : mmap(nullptr, sizeof(FuzzerJournal), PROT_READ | PROT_WRITE,
                                       MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED)
    throw CannotTest(fmt::format("cannot map {}: {}", path, std::strerror(errno)));
  return {static_cast<FuzzerJournal*>(memory),
          [](FuzzerJournal* journal) { munmap(journal, sizeof *journal); }};
}

std::vector<std::filesystem::path> corpus_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.file_size(ignored) == sizeof(FuzzerInput)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

FuzzerInput read_fuzzer_input(const std::filesystem::path& file) {
  FuzzerInput input{};
  if (!std::ifstream(file, std::ios::binary)
           .read(reinterpret_cast<char*>(input.data()), input.size()))
    throw InputError("cannot read " + file.string());
  return input;
}

}  // namespace layoutfuzz
